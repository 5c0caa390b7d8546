#pragma once

// How the assignment solver wants its costs: as even integers, in rows of whole vectors.

#include <cstdint>

#include "core/device/portable.h"

namespace hack {

inline constexpr std::int32_t kCostRange = 1 << 28;  // no path is longer than five times this
inline constexpr int kMostAssigned = 8192;

HACK_PORTABLE int PaddedWidth(int size) { return (size + 15) / 16 * 16; }

// Takes a share of the range, from 0 to 1.
HACK_PORTABLE std::int32_t AsCost(float share) {
  return 2 * static_cast<std::int32_t>(share * (static_cast<float>(kCostRange) / 2));
}

}  // namespace hack
