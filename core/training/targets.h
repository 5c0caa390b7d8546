#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/errors/error.h"
#include "core/geometry/disk.h"

namespace hack {

// The particle that each image of a class is pulled toward. It stays one-to-one.
class Targets {
 public:
  // Reassignment adds `loyalty * (starting norm - particle's norm)²` to the distance.
  Targets(std::vector<Point> particles, double loyalty);

  // Deals the particles of `rows` out among them at the least total cost. `points` has one for each row.
  // Throws Diverged() if one is not finite.
  void Reassign(std::span<const std::int64_t> rows, std::span<const Point> points);

  std::vector<Point> Of(std::span<const std::int64_t> rows) const;

 private:
  std::vector<Point> particles_;
  std::vector<double> starting_norms_;
  double loyalty_;
};

inline Error Diverged() { return {ErrorKind::kInvalid, "the training diverged; try a lower learning rate"}; }

}  // namespace hack
