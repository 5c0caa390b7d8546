#include "core/training/warm_start.h"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_svd.h>

#include <cmath>

#include "core/analysis/ranking.h"
#include "core/matching/assignment.h"
#include "core/training/disk_tensors.h"

namespace hack {
namespace {

constexpr std::size_t kRingSize = 64;
constexpr std::int64_t kSampleRows = 4096;

at::Tensor Orthonormal(const at::Tensor& columns) { return std::get<0>(at::linalg_qr(columns)); }

std::vector<Point> Headings(const Batch& members, Generator& generator) {
  const auto slice = [&](std::int64_t begin) {
    return members.Slice(begin, begin + kSampleRows).Values().flatten(1);
  };
  const PrincipalComponents components = FindPrincipalComponents(slice(0), 2, generator);
  std::vector<Point> headings;
  for (std::int64_t begin = 0; begin < members.size(); begin += kSampleRows) {
    const std::vector<Point> part = ToPoints((slice(begin) - components.mean).mm(components.axes));
    headings.insert(headings.end(), part.begin(), part.end());
  }
  return headings;
}

double Cosine(Point u, Point v) {
  return (u.x * v.x + u.y * v.y) / std::sqrt(u.SquaredLength() * v.SquaredLength() + 1e-24);
}

}  // namespace

PrincipalComponents FindPrincipalComponents(const at::Tensor& rows, std::int64_t count,
                                            Generator& generator) {
  constexpr std::int64_t kSpareProbes = 6;
  constexpr int kIterations = 4;
  const at::Tensor mean = rows.mean(0);
  const at::Tensor centred = (rows - mean).cpu();
  const at::Tensor probes =
      at::empty({rows.size(1), std::min({count + kSpareProbes, rows.size(0), rows.size(1)})});
  std::generate_n(probes.data_ptr<float>(), probes.numel(), [&] { return generator.Normal(); });
  at::Tensor range = Orthonormal(centred.mm(probes));
  for (int i = 0; i < kIterations; ++i) range = Orthonormal(centred.mm(Orthonormal(centred.t().mm(range))));
  const auto [left, strengths, right] = at::linalg_svd(range.t().mm(centred), /*full_matrices=*/false);
  const std::int64_t kept = std::min({count, rows.size(0) - 1, rows.size(1)});
  const auto padded = [&](const at::Tensor& found) {
    return at::constant_pad_nd(found.slice(-1, 0, kept), {0, count - kept}).to(rows.device());
  };
  return {.mean = mean, .axes = padded(right.t()), .variances = padded(strengths.square() / rows.size(0))};
}

std::vector<Point> WarmStart(const Batch& members, std::span<const double> sparseness,
                             const Packing& particles, Generator& generator) {
  const std::vector<Point> headings = Headings(members, generator);
  const std::vector<std::size_t> ranks = Ranks(sparseness);
  std::vector<std::size_t> outward(ranks.size());
  for (std::size_t member = 0; member < ranks.size(); ++member) outward[ranks[member] - 1] = member;

  std::vector<Point> targets(particles.size());
  for (std::size_t begin = 0; begin < particles.size(); begin += kRingSize) {
    const std::size_t size = std::min(kRingSize, particles.size() - begin);
    std::vector<float> costs(size * size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        costs[i * size + j] = static_cast<float>(-Cosine(headings[outward[begin + i]], particles[begin + j]));
      }
    }
    const Assignment assignment = SolveAssignment(costs, size);
    for (std::size_t i = 0; i < size; ++i) targets[outward[begin + i]] = particles[begin + assignment[i]];
  }
  return targets;
}

}  // namespace hack
