#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace hack {

struct Verification {
  std::vector<std::string> faults;
  std::int64_t datasets = 0;
  std::int64_t models = 0;
  std::int64_t files = 0;  // in packs
};

// Reads all of a data folder or a backup, and neither mends nor upgrades it. Throws Error if it is neither,
// or is in use.
Verification Verify(const std::filesystem::path& folder);

}  // namespace hack
