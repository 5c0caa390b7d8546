#pragma once

// Encoders that are named hf:OWNER/NAME. One carries a description, from which it is built again with no
// network.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/encoders/encoder_spec.h"

namespace hack {

struct HubName {
  std::string repository;  // OWNER/NAME
  std::string revision;    // a commit, branch or tag
};

// Nothing for a name that does not start with "hf:". Throws Error for one that does and is malformed.
std::optional<HubName> ParseHubName(std::string_view name);

// Whether `text` is so many hexadecimal digits.
bool IsHexadecimal(std::string_view text, std::size_t digits);

// From the text of config.json. If it needs preprocessor_config.json it asks for that, which may be empty.
// Throws Error.
Architecture HubEncoder(const PublishedWeights& weights, std::string_view config,
                        const std::function<std::string()>& read_preprocessor);

// Any encoder, from its name() and its description(). Throws Error.
Architecture RestoreArchitecture(std::string_view name, std::string_view description);

}  // namespace hack
