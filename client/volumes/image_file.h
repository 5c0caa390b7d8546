#pragma once

#include <cstdint>
#include <filesystem>

#include "hack/v1/images.pb.h"

namespace hack {

// Gives `input` the file's bytes, or the reason why they cannot be had.
void ReadImageFile(const std::filesystem::path& path, std::int64_t max_bytes, v1::Input& input);

// The reason for a file past the daemon's limit.
std::string TooLarge(std::int64_t bytes, std::int64_t max_bytes);

}  // namespace hack
