#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/features/features.h"

// An image's features as a model keeps them, in data folders and model files alike.
//
// Pixels are deflated by zlib, and come back exactly. A vector is a 16-bit exponent E and then each value
// over 2^E in half precision, so that values keep 11 bits in any unit, down to 2^-28 of the largest.

namespace hack {

// How many rows to hold in memory at once.
inline std::int64_t RowsInABatch(FeatureShape shape) {
  return static_cast<std::int64_t>(std::clamp<std::size_t>((8 << 20) / shape.RowBytes(), 1, 2048));
}

// Both throw Error if the bytes are not a row of that shape.
std::string CompactRow(FeatureShape shape, std::span<const std::uint8_t> row);
std::vector<std::uint8_t> ExpandRow(FeatureShape shape, std::string_view compact);

}  // namespace hack
