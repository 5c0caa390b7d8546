#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/features/features.h"

namespace hack {

// A row as a vector of at most 1,024 values, with about the same distances to other rows. Pixels are averaged
// in blocks, and a wide vector is folded onto itself with random signs. A short vector stays as it is.
std::vector<float> Folded(std::span<const std::uint8_t> row, FeatureShape shape);

}  // namespace hack
