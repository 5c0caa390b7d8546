#include "core/training/warm_start.h"

#include <ATen/TensorOperators.h>

#include <cmath>

#include "core/analysis/ranking.h"
#include "core/encoders/principal_components.h"
#include "core/matching/assignment.h"
#include "core/training/targets.h"

namespace hack {
namespace {

constexpr std::int64_t kSampleRows = 4096;
constexpr std::size_t kRingSize = 64;

double Cosine(Point u, Point v) {
  return (u.x * v.x + u.y * v.y) / std::sqrt(u.SquaredLength() * v.SquaredLength() + 1e-24);
}

}  // namespace

std::vector<Point> PrincipalHeadings(const at::Tensor& members, Generator& generator) {
  const auto slice = [&](std::int64_t begin) {
    return ValuesOf(members.slice(0, begin, begin + kSampleRows)).flatten(1);
  };
  const PrincipalComponents components = FindPrincipalComponents(slice(0), 2, generator);
  std::vector<Point> headings;
  for (std::int64_t begin = 0; begin < members.size(0); begin += kSampleRows) {
    const std::vector<Point> part = ToPoints((slice(begin) - components.mean).mm(components.axes));
    headings.insert(headings.end(), part.begin(), part.end());
  }
  return headings;
}

std::vector<std::int64_t> MatchInRings(
    std::span<const double> sparseness,
    const std::function<double(std::int64_t member, std::int64_t particle)>& alignment) {
  const std::vector<std::size_t> ranks = Ranks(sparseness);
  std::vector<std::size_t> outward(ranks.size());
  for (std::size_t member = 0; member < ranks.size(); ++member) outward[ranks[member] - 1] = member;

  std::vector<std::int64_t> chosen(ranks.size());
  for (std::size_t begin = 0; begin < ranks.size(); begin += kRingSize) {
    const std::size_t size = std::min(kRingSize, ranks.size() - begin);
    std::vector<float> costs(size * size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j)
        costs[i * size + j] = static_cast<float>(-alignment(outward[begin + i], begin + j));
    }
    const Assignment assignment = SolveAssignment(costs, size);
    for (std::size_t i = 0; i < size; ++i) chosen[outward[begin + i]] = begin + assignment[i];
  }
  return chosen;
}

std::vector<Point> WarmStart(std::span<const Point> headings, std::span<const double> sparseness,
                             const Packing& particles) {
  const std::vector<std::int64_t> chosen =
      MatchInRings(sparseness, [&](std::int64_t member, std::int64_t particle) {
        return Cosine(headings[member], particles[particle]);
      });
  std::vector<Point> targets(chosen.size());
  std::ranges::transform(chosen, targets.begin(), [&](std::int64_t particle) { return particles[particle]; });
  return targets;
}

std::vector<Point> AlongDirections(std::span<const Point> directions, std::span<const double> sparseness,
                                   const Packing& particles) {
  std::vector<Point> targets(directions.size());
  std::ranges::transform(directions, Ranks(sparseness), targets.begin(),
                         [&](Point direction, std::size_t rank) {
                           const double radius = std::sqrt(particles[rank - 1].SquaredLength());
                           return Point{radius * direction.x, radius * direction.y};
                         });
  return targets;
}

}  // namespace hack
