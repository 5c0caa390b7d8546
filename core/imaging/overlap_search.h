#pragma once

#include <vector>

#include "core/imaging/picture.h"

namespace hack {

// For imaging/ only. A rough guess at where all of one picture lies in another.
struct Overlap {
  const Picture* inner = nullptr;
  const Picture* outer = nullptr;
  PixelMap map;          // from the inner picture to the outer
  std::size_t rung = 0;  // of the outer picture's ladder, at the scale of the inner one's first
  double correlation = 0;
};

// Tries each picture inside the other, in each of the eight ways to turn and mirror it, at each scale and
// place. Returns the best guess for each way, the best first.
std::vector<Overlap> SearchOverlaps(const Picture& first, const Picture& second);

}  // namespace hack
