#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/copies/candidates.h"
#include "core/imaging/likeness.h"

namespace hack {

// Compares pairs of a list of pictures, with only a few hundred thumbnails in memory at a time.
struct Comparer {
  // One thumbnail for each place in the list. Only the caller's thread calls this and `report`.
  std::function<std::vector<std::string>(std::span<const std::uint32_t> places)> read_thumbnails;
  Edits edits = Edits::kSeek;
  int threads = 1;
  // If this is set, a pair that may be two shots of one thing is told to it, and counts as unrelated.
  std::function<void(const PicturePair&, const Likeness&)> on_retake;

  // One for each pair. `report` gets the share that is done, and may throw to stop.
  std::vector<Likeness> Compare(std::span<const PicturePair> pairs,
                                const std::function<void(double)>& report = {}) const;
};

}  // namespace hack
