#pragma once

// The exact assignment solver, for a CPU thread or a block of GPU threads: shortest augmenting paths, after
// Jonker and Volgenant. Columns have prices, and each assigned row holds a column that is cheapest for it at
// those prices. Once every row does, the assignment is optimal.
//
// Costs are even integers, so both devices reach the same answer. A taken column's price is odd, which makes
// a free one win a tie and end the search.

#include <cstddef>
#include <cstdint>

#include "core/device/portable.h"

namespace hack {

inline constexpr std::int32_t kCostRange = 1 << 28;  // no path is longer than five times this
inline constexpr int kMostAssigned = 8192;
inline constexpr int kNobody = -1;

// Rows are padded to whole vectors.
HACK_PORTABLE int PaddedWidth(int size) { return (size + 15) / 16 * 16; }

// Takes a share of the range, from 0 to 1.
HACK_PORTABLE std::int32_t AsCost(float share) {
  return 2 * static_cast<std::int32_t>(share * (static_cast<float>(kCostRange) / 2));
}

struct SolverState {
  static constexpr int kArrays = 5;

  // `memory` has kArrays * PaddedWidth(size) values.
  HACK_PORTABLE SolverState(std::int32_t* memory, int size)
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

// A Team is the threads that solve one matrix. Thread rank() of size() owns every size()th column. It has
// Sync(), a barrier, and Scan(), which offers each unsettled column the path through one row and returns to
// all threads the first of the nearest.

// Scan() for a team whose Least() is a barrier that returns the least of its threads' values.
template <typename Team>
HACK_PORTABLE Nearest ScanTogether(Team& team, const std::int32_t* costs, int size, const SolverState& state,
                                   int row, std::int32_t offset) {
  std::uint64_t least = UINT64_MAX;
  for (int column = team.rank(); column < size; column += team.size()) {
    std::int32_t length = state.lengths[column];
    if (const std::int32_t offered = offset + costs[column] - state.prices[column]; offered < length) {
      length = state.lengths[column] = offered;
      state.came_from[column] = row;
    }
    const std::uint64_t key = static_cast<std::uint64_t>(static_cast<std::uint32_t>(length)) << 32 | column;
    least = key < least ? key : least;
  }
  least = team.Least(least);
  return {static_cast<std::int32_t>(least >> 32), static_cast<int>(least & UINT32_MAX)};
}

// Each column starts at its mean cost, which takes out what all rows agree on. Sums are kept in two halves.
template <typename Team>
HACK_PORTABLE void SetFirstPrices(Team& team, const std::int32_t* costs, int size, const SolverState& state) {
  constexpr int kLowBits = 14;
  for (int column = team.rank(); column < PaddedWidth(size); column += team.size()) {
    state.prices[column] = 0;
    state.lengths[column] = column < size ? 0 : -1;
    state.row_of[column] = state.column_of[column] = kNobody;
  }
  for (int row = 0; row < size; ++row, costs += PaddedWidth(size)) {
    for (int column = team.rank(); column < size; column += team.size()) {
      state.prices[column] += costs[column] >> kLowBits;
      state.lengths[column] += costs[column] & ((1 << kLowBits) - 1);
    }
  }
  for (int column = team.rank(); column < size; column += team.size()) {
    const std::int64_t sum = (std::int64_t{state.prices[column]} << kLowBits) + state.lengths[column];
    state.prices[column] = static_cast<std::int32_t>(sum / size / 2 * 2);
  }
  team.Sync();
}

// Dijkstra's search from a free row to the nearest free column.
template <typename Team>
HACK_PORTABLE Nearest FindPath(Team& team, const std::int32_t* costs, int size, const SolverState& state,
                               int row) {
  for (int column = team.rank(); column < size; column += team.size()) state.lengths[column] = INT32_MAX;
  const std::ptrdiff_t stride = PaddedWidth(size);
  for (std::int32_t offset = kCostRange;;) {
    const Nearest nearest = team.Scan(costs + row * stride, size, state, row, offset);
    if (nearest.column % team.size() == team.rank()) state.lengths[nearest.column] = ~nearest.length;
    row = state.row_of[nearest.column];
    if (row == kNobody) return nearest;
    offset = nearest.length - (costs[row * stride + nearest.column] - state.prices[nearest.column]);
  }
}

// `costs` has `size` rows of PaddedWidth(size), with zeros for padding.
template <typename Team>
HACK_PORTABLE void Solve(Team& team, const std::int32_t* costs, int size, const SolverState& state) {
  SetFirstPrices(team, costs, size, state);
  for (int start = 0; start < size; ++start) {
    const Nearest end = FindPath(team, costs, size, state, start);
    team.Sync();
    for (int column = team.rank(); column < size; column += team.size()) {
      const std::int32_t length = state.lengths[column];
      state.prices[column] += length < 0 ? ~length - 1 - end.length : 0;
    }
    for (int row = kNobody, column = end.column; team.rank() == 0 && row != start;) {
      row = state.row_of[column] = state.came_from[column];
      const int given_up = state.column_of[row];
      state.column_of[row] = column;
      column = given_up;
    }
    team.Sync();
  }
}

}  // namespace hack
