#pragma once

#include "core/device/portable.h"

namespace hack {

// A point of the disk as training holds it: one row of a float32 tensor.
struct Spot {
  float x;
  float y;
};

HACK_PORTABLE float SquaredLength(Spot spot) { return spot.x * spot.x + spot.y * spot.y; }

}  // namespace hack
