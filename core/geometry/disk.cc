#include "core/geometry/disk.h"

#include <algorithm>
#include <cmath>

namespace hack {

// The asinh form equals the usual arcosh one, and keeps its digits near zero.
double Distance(Point u, Point v) {
  const double gap = Point{u.x - v.x, u.y - v.y}.SquaredLength();
  return 2 * std::asinh(std::sqrt(gap / ((1 - u.SquaredLength()) * (1 - v.SquaredLength()))));
}

double Norm(Point point) { return 2 * std::atanh(std::sqrt(point.SquaredLength())); }

Placement ExpMap(Point tangent) {
  const double length = std::hypot(tangent.x, tangent.y);
  if (length == 0) return {};
  const double scale = std::min(std::tanh(length), kFarthestRadius) / length;
  return {.point = {scale * tangent.x, scale * tangent.y}, .norm = 2 * length};
}

}  // namespace hack
