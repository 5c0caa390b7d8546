#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/store/records.h"

namespace hack {

// One kind's part of an unlabelled model's disk. Angles are radians, anticlockwise from the x axis.
struct Sector {
  int kind = 0;
  double begin = 0;
  double end = 0;
  std::int64_t images = 0;
  std::int64_t outliers = 0;
};

// In order round the whole disk, each meeting the next midway between their images. None if there are no
// kinds.
std::vector<Sector> SectorsOf(std::span<const ImageRecord> images);

}  // namespace hack
