#pragma once

// The Poincaré disk of curvature -1.

namespace hack {

// A point of the disk, or a tangent vector at its origin.
struct Point {
  double x = 0;
  double y = 0;

  double SquaredLength() const { return x * x + y * y; }
  bool operator==(const Point&) const = default;
};

// Where an encoder puts an image.
struct Placement {
  Point point;
  double norm = 0;  // hyperbolic distance from the origin
  int kind = 0;     // in an unlabelled model, whose sector it lies in: from 1

  bool operator==(const Placement&) const = default;
};

// Points stay this far inside the unit circle, where distances are finite.
inline constexpr double kFarthestRadius = 1 - 1e-5;

double Distance(Point u, Point v);

double Norm(Point point);

// The exponential map at the origin. The norm comes from the tangent's length, so it still tells far
// points apart after their coordinates have met at the rim.
Placement ExpMap(Point tangent);

}  // namespace hack
