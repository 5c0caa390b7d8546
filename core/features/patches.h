#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/features/tiling.h"

namespace hack {

// Patches are taken at this many depths of a backbone. Early ones see texture, and late ones see things.
inline constexpr std::size_t kPatchLayers = 3;

// A feature for each small square of a picture, row by row, in a byte for each value.
struct Patches {
  int columns = 0;
  int rows = 0;
  PictureSize picture;
  std::array<std::vector<std::int8_t>, kPatchLayers> layers;

  std::size_t size() const { return static_cast<std::size_t>(columns) * rows; }
};

}  // namespace hack
