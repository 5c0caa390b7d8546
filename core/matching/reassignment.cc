#include "core/matching/reassignment.h"

#include <algorithm>
#include <vector>

#include "core/matching/assignment.h"
#include "core/matching/pair_cost.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/matching/reassignment.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

// The compiler vectorises the inner loop for each target.
void FillCosts(const Reassignment& reassignment, std::int64_t batch, std::int32_t* HWY_RESTRICT costs) {
  const int size = reassignment.SizeOf(batch);
  const std::int64_t* const rows = reassignment.RowsOf(batch);
  std::vector<float> xs(size);
  std::vector<float> ys(size);
  std::vector<float> crowdings(size);
  std::vector<float> norms(size);
  for (int j = 0; j < size; ++j) {
    const Site particle = ParticleSite(reassignment.particles[rows[j]]);
    xs[j] = particle.x;
    ys[j] = particle.y;
    crowdings[j] = particle.crowding;
    norms[j] = particle.norm;
  }
  const float loyalty = reassignment.loyalty;
  for (int i = 0; i < size; ++i, costs += PaddedWidth(size)) {
    const Site image = ImageSite(reassignment.points[rows[i]], reassignment.starting_norms[rows[i]]);
    for (int j = 0; j < size; ++j)
      costs[j] = PairCost(image, {xs[j], ys[j], crowdings[j], norms[j]}, loyalty);
    std::fill(costs + size, costs + PaddedWidth(size), 0);
  }
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(FillCosts);

void ReassignBatch(const Reassignment& reassignment, std::int64_t batch) {
  const int size = reassignment.SizeOf(batch);
  const std::span rows(reassignment.RowsOf(batch), size);
  const std::size_t cells = rows.size() * PaddedWidth(size);
  const auto costs = hwy::AllocateAligned<std::int32_t>(cells);
  if (!costs) throw std::bad_alloc();
  HWY_DYNAMIC_DISPATCH(FillCosts)(reassignment, batch, costs.get());
  const Assignment assignment = SolvePadded({costs.get(), cells}, size);
  std::vector<Spot> held(size);
  std::ranges::transform(rows, held.begin(), [&](std::int64_t row) { return reassignment.particles[row]; });
  for (int i = 0; i < size; ++i) reassignment.particles[rows[i]] = held[assignment[i]];
}

}  // namespace hack
#endif
