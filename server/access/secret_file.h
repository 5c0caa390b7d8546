#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Small files of keys, certificates and tokens. Failures throw, and name the path.

namespace hack {

std::string ReadSecret(const std::filesystem::path& file);

// In one step. A new file is for its owner alone, and an old one keeps its owner and permissions.
void WriteSecret(const std::filesystem::path& file, std::string_view text);

}  // namespace hack
