// The exact assignment solver: shortest augmenting paths, after Jonker and Volgenant. Columns have prices,
// and each assigned row holds a column that is cheapest for it at those prices. Once every row does, the
// assignment is optimal.
//
// Costs are even integers, so every instruction set reaches the same answer. A taken column's price is odd,
// which makes a free one win a tie and end the search.

#include "core/matching/assignment.h"

#include <algorithm>
#include <cmath>

#include "core/errors/error.h"
#include "core/matching/costs.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/matching/assignment.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kNobody = -1;
constexpr int kStateArrays = 5;

struct SolverState {
  // `memory` has kStateArrays * PaddedWidth(size) zeros.
  SolverState(std::int32_t* memory, int size)
      : prices(memory),
        lengths(prices + PaddedWidth(size)),
        came_from(lengths + PaddedWidth(size)),
        row_of(came_from + PaddedWidth(size)),
        column_of(row_of + PaddedWidth(size)) {}

  std::int32_t* prices;
  std::int32_t* lengths;  // of the shortest path to each column; its complement once that is settled
  std::int32_t* came_from;
  std::int32_t* row_of;
  std::int32_t* column_of;  // the result
};

struct Nearest {
  std::int32_t length;
  int column;
};

// Offers each unsettled column the path through one row, and returns the first of the nearest. A settled
// length is negative: no offer is below it, and taken as unsigned it is never the least.
Nearest Scan(const std::int32_t* costs, int size, SolverState state, int row, std::int32_t offset) {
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

// Each column starts at its mean cost, which takes out what all rows agree on. Sums are kept in two halves.
void SetFirstPrices(const std::int32_t* costs, int size, SolverState state) {
  constexpr int kLowBits = 14;
  for (int row = 0; row < size; ++row, costs += PaddedWidth(size)) {
    for (int column = 0; column < size; ++column) {
      state.prices[column] += costs[column] >> kLowBits;
      state.lengths[column] += costs[column] & ((1 << kLowBits) - 1);
    }
  }
  for (int column = 0; column < size; ++column) {
    const std::int64_t sum = (std::int64_t{state.prices[column]} << kLowBits) + state.lengths[column];
    state.prices[column] = static_cast<std::int32_t>(sum / size / 2 * 2);
  }
}

// Dijkstra's search from a free row to the nearest free column.
Nearest FindPath(const std::int32_t* costs, int size, SolverState state, int row) {
  std::fill_n(state.lengths, size, INT32_MAX);
  const std::ptrdiff_t stride = PaddedWidth(size);
  for (std::int32_t offset = kCostRange;;) {
    const Nearest nearest = Scan(costs + row * stride, size, state, row, offset);
    state.lengths[nearest.column] = ~nearest.length;
    row = state.row_of[nearest.column];
    if (row == kNobody) return nearest;
    offset = nearest.length - (costs[row * stride + nearest.column] - state.prices[nearest.column]);
  }
}

Assignment Solve(const std::int32_t* costs, int size) {
  hwy::AlignedVector<std::int32_t> memory(kStateArrays * PaddedWidth(size));
  const SolverState state(memory.data(), size);
  std::fill(state.lengths + size, state.came_from, -1);  // the padding counts as settled
  std::fill_n(state.row_of, size, kNobody);
  std::fill_n(state.column_of, size, kNobody);
  SetFirstPrices(costs, size, state);
  for (int start = 0; start < size; ++start) {
    const Nearest end = FindPath(costs, size, state, start);
    for (int column = 0; column < size; ++column) {
      const std::int32_t length = state.lengths[column];
      state.prices[column] += length < 0 ? ~length - 1 - end.length : 0;
    }
    for (int row = kNobody, column = end.column; row != start;) {
      row = state.row_of[column] = state.came_from[column];
      std::swap(state.column_of[row], column);
    }
  }
  return {state.column_of, state.column_of + size};
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(Solve);

Assignment SolvePadded(std::span<const std::int32_t> costs, int size) {
  return HWY_DYNAMIC_DISPATCH(Solve)(costs.data(), size);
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
