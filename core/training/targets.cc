#include "core/training/targets.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/matching/assignment.h"

namespace hack {

Targets::Targets(std::vector<Point> particles, double loyalty)
    : particles_(std::move(particles)), starting_norms_(particles_.size()), loyalty_(loyalty) {
  std::ranges::transform(particles_, starting_norms_.begin(), Norm);
}

void Targets::Reassign(std::span<const std::int64_t> rows, std::span<const Point> points) {
  if (!std::ranges::all_of(points, [](Point point) { return point.SquaredLength() < 1; })) throw Diverged();
  const std::size_t size = rows.size();
  const std::vector<Point> held = Of(rows);
  std::vector<double> held_norms(size);
  std::ranges::transform(held, held_norms.begin(), Norm);
  std::vector<float> costs(size * size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) {
      const double drift = starting_norms_[rows[i]] - held_norms[j];
      costs[i * size + j] = static_cast<float>(Distance(points[i], held[j]) + loyalty_ * drift * drift);
    }
  }
  const Assignment assignment = SolveAssignment(costs, size);
  for (std::size_t i = 0; i < size; ++i) particles_[rows[i]] = held[assignment[i]];
}

std::vector<Point> Targets::Of(std::span<const std::int64_t> rows) const {
  std::vector<Point> particles(rows.size());
  std::ranges::transform(rows, particles.begin(), [this](std::int64_t row) { return particles_[row]; });
  return particles;
}

}  // namespace hack
