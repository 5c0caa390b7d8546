#pragma once

// What the threads of the two dealing kernels do. It is plain C++, so tests also run it on CPU threads.

#include "core/matching/dealing.h"
#include "core/matching/pair_cost.h"
#include "core/matching/solver.h"

namespace hack::gpu {

// The working memory of a Deal, batch after batch.
struct DealMemory {
  std::int32_t* integers;  // IntegersEach() for each batch
  Spot* held;              // batch_size for each batch

  HACK_PORTABLE static std::int64_t IntegersEach(int batch_size) {
    return std::int64_t{batch_size + SolverState::kArrays} * PaddedWidth(batch_size);
  }
  HACK_PORTABLE std::int32_t* StateOf(const Deal& deal, std::int64_t batch) const {
    return integers + batch * IntegersEach(deal.batch_size);
  }
  HACK_PORTABLE std::int32_t* CostsOf(const Deal& deal, std::int64_t batch) const {
    return StateOf(deal, batch) + SolverState::kArrays * PaddedWidth(deal.batch_size);
  }
};

// Does nothing for a cell beyond the batch's matrix.
HACK_PORTABLE void FillCost(const Deal& deal, const DealMemory& memory, std::int64_t batch, int row,
                            int column) {
  const int size = deal.SizeOf(batch);
  if (row >= size || column >= PaddedWidth(size)) return;
  const std::int64_t* const rows = deal.RowsOf(batch);
  std::int32_t& cost = memory.CostsOf(deal, batch)[row * PaddedWidth(size) + column];
  cost = column >= size ? 0
                        : PairCost(ImageSite(deal.points[rows[row]], deal.starting_norms[rows[row]]),
                                   ParticleSite(deal.particles[rows[column]]), deal.loyalty);
}

template <typename Team>
HACK_PORTABLE void DealTogether(Team& team, const Deal& deal, const DealMemory& memory, std::int64_t batch) {
  const int size = deal.SizeOf(batch);
  const std::int64_t* const rows = deal.RowsOf(batch);
  Spot* const held = memory.held + batch * deal.batch_size;
  for (int i = team.rank(); i < size; i += team.size()) held[i] = deal.particles[rows[i]];
  const SolverState state(memory.StateOf(deal, batch), size);
  Solve(team, memory.CostsOf(deal, batch), size, state);
  for (int i = team.rank(); i < size; i += team.size()) deal.particles[rows[i]] = held[state.column_of[i]];
}

}  // namespace hack::gpu
