#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/geometry/disk.h"

// Which of a class's images to draw. Both functions give places by rank, rising: `count` of them, or all if
// there are no more. Both thin the class out by one fixed order of precedence, so that an image tends to stay
// in view while a person moves about.

namespace hack {

// The most typical, the farthest, and even steps between. Its cost does not grow with `size`.
std::vector<std::size_t> EvenSample(std::size_t size, std::size_t count);

// The nearest to `centre`, and then about as many from each doubling of the hyperbolic distance.
std::vector<std::size_t> SampleAround(std::span<const Point> points, Point centre, std::size_t count);

}  // namespace hack
