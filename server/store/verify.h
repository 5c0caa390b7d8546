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
  std::int64_t files = 0;        // in packs
  bool can_be_accepted = false;  // AcceptAsItIs() would end some of the faults
};

// Reads all of a data folder or a backup, and neither mends nor upgrades it. Throws Error if it is neither,
// or is in use.
Verification Verify(const std::filesystem::path& folder);

// Takes the database as it is now: its pages get new sums, and a damaged log loses what follows the damage.
// It upgrades nothing, and throws as Verify() does.
void AcceptAsItIs(const std::filesystem::path& folder);

}  // namespace hack
