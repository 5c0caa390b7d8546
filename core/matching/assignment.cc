#include "core/matching/assignment.h"

#include <algorithm>
#include <cmath>

#include "core/errors/error.h"
#include "core/matching/solver.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/matching/assignment.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// One thread, with vectors in place of colleagues.
struct VectorTeam {
  static int rank() { return 0; }
  static int size() { return 1; }
  static void Sync() {}

  // A settled length is negative: no offer is below it, and taken as unsigned it is never the least.
  static Nearest Scan(const std::int32_t* costs, int size, SolverState state, int row, std::int32_t offset) {
    const hn::CappedTag<std::int32_t, 16> ints;
    const hn::RebindToUnsigned<decltype(ints)> naturals;
    const auto lanes = static_cast<int>(hn::Lanes(ints));
    auto least = hn::Set(naturals, UINT32_MAX);
    for (int column = 0; column < size; column += lanes) {
      const auto reduced = hn::Sub(hn::LoadU(ints, costs + column), hn::Load(ints, state.prices + column));
      const auto offered = hn::Add(hn::Set(ints, offset), reduced);
      const auto known = hn::Load(ints, state.lengths + column);
      const auto from = hn::Load(ints, state.came_from + column);
      hn::Store(hn::IfThenElse(hn::Lt(offered, known), hn::Set(ints, row), from), ints,
                state.came_from + column);
      const auto length = hn::Min(offered, known);
      hn::Store(length, ints, state.lengths + column);
      least = hn::Min(least, hn::BitCast(naturals, length));
    }
    const auto wanted = hn::BitCast(ints, hn::MinOfLanes(naturals, least));
    for (int column = 0;; column += lanes) {
      const auto found = hn::Eq(hn::Load(ints, state.lengths + column), wanted);
      if (!hn::AllFalse(ints, found))
        return {hn::GetLane(wanted), column + static_cast<int>(hn::FindKnownFirstTrue(ints, found))};
    }
  }
};

void SolveWithVectors(const std::int32_t* costs, int size, SolverState state) {
  VectorTeam team;
  Solve(team, costs, size, state);
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(SolveWithVectors);

Assignment SolvePadded(std::span<const std::int32_t> costs, int size) {
  hwy::AlignedVector<std::int32_t> memory(SolverState::kArrays * PaddedWidth(size));
  const SolverState state(memory.data(), size);
  HWY_DYNAMIC_DISPATCH(SolveWithVectors)(costs.data(), size, state);
  return {state.column_of, state.column_of + size};
}

Assignment SolveAssignment(std::span<const float> costs, std::size_t size) {
  if (costs.size() != size * size) throw Error(ErrorCode::kInvalid, "the cost matrix is not square");
  if (size > kMostAssigned) throw Error(ErrorCode::kInvalid, "the cost matrix has over 8,192 rows");
  if (!std::ranges::all_of(costs, [](float cost) { return std::isfinite(cost); })) {
    throw Error(ErrorCode::kInvalid, "an assignment cost is not finite");
  }
  if (size == 0) return {};
  const auto [lowest, highest] = std::ranges::minmax(costs);
  const double range = std::max(static_cast<double>(highest) - lowest, 1e-30);
  const std::size_t stride = PaddedWidth(static_cast<int>(size));
  std::vector<std::int32_t> padded(size * stride);
  for (std::size_t row = 0; row < size; ++row) {
    std::ranges::transform(costs.subspan(row * size, size), &padded[row * stride],
                           [&](double cost) { return AsCost(static_cast<float>((cost - lowest) / range)); });
  }
  return SolvePadded(padded, static_cast<int>(size));
}

}  // namespace hack
#endif
