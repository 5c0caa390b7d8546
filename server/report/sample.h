#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/store/records.h"

// What a report keeps when it has no room for everything.

namespace hack {

// The highest cap such that the needs, each cut to it, add up to no more than `budget`.
std::int64_t FairShare(std::vector<std::int64_t> needs, std::int64_t budget);

struct Priorities {
  std::vector<std::size_t> order;  // of a class's rows, from the most wanted
  std::size_t extremes = 0;        // this many of the first are listed before any gets a picture
  std::size_t ends = 0;            // and this many even if there is no room
};

// Takes a class's rows by rank. The extremes are its two ends, or each kind's, its flagged rows, and those
// among `originals`, which have copies. The middle follows in a random order that is the same each time.
Priorities Prioritise(std::span<const ImageRecord> images, const std::set<std::string>& originals);

}  // namespace hack
