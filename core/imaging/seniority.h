#pragma once

#include "core/imaging/picture.h"

namespace hack {

// For imaging/ only. Of two copies, says which looks like the original: positive for the first, negative for
// the second and 0 if nothing tells. The map goes from the first to the second, and `owner` is as in
// Difference.
int SeniorityOf(const Picture& first, const Picture& second, const PixelMap& map, double owner);

}  // namespace hack
