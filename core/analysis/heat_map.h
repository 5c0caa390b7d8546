#pragma once

#include <cstdint>
#include <vector>

#include "core/features/tiling.h"

namespace hack {

// A value for each of the equal cells of a picture, row by row. The higher it is, the odder the cell.
struct HeatMap {
  int columns = 0;
  int rows = 0;
  std::vector<float> values;
  PictureSize picture;
};

// What a heat map of distances says of its picture as a whole.
struct Regions {
  double oddest = 0;  // the mean of its three highest cells
  double usual = 0;   // its median
};

Regions RegionsOf(const HeatMap& map);

// In the picture's pixels, from the top left corner.
struct PixelBox {
  std::int64_t left = 0;
  std::int64_t top = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;

  bool operator==(const PixelBox&) const = default;
};

// Round the highest cell, and those that are joined to it and are nearly as high.
PixelBox OddestBox(const HeatMap& map);

}  // namespace hack
