#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/http/exchange.h"

namespace hack::http {

// A body that is not a form is one part with no name.
struct Part {
  FormPart header;
  std::string bytes;
};

// Receives the whole body into memory. Throws Error if it is malformed or cut short, or has more than
// `most_bytes`, in which case the message ends with `advice`.
std::vector<Part> ReceiveParts(const Request& request, std::int64_t most_bytes, std::string_view advice);

// Whether a body that might be an image is JSON. Unless told, curl calls both
// application/x-www-form-urlencoded.
bool IsJson(const Request& request, std::string_view body);

}  // namespace hack::http
