#pragma once

// What the threads of the two reassignment kernels do. It is plain C++, so tests also run it on CPU threads.

#include "core/matching/pair_cost.h"
#include "core/matching/reassignment.h"
#include "core/matching/solver.h"

namespace hack::gpu {

// The working memory of a Reassignment, batch after batch.
struct ReassignmentMemory {
  std::int32_t* integers;  // IntegersEach() for each batch
  Spot* held;              // batch_size for each batch

  HACK_PORTABLE static std::int64_t IntegersEach(int batch_size) {
    return std::int64_t{batch_size + SolverState::kArrays} * PaddedWidth(batch_size);
  }
  HACK_PORTABLE std::int32_t* StateOf(const Reassignment& reassignment, std::int64_t batch) const {
    return integers + batch * IntegersEach(reassignment.batch_size);
  }
  HACK_PORTABLE std::int32_t* CostsOf(const Reassignment& reassignment, std::int64_t batch) const {
    return StateOf(reassignment, batch) + SolverState::kArrays * PaddedWidth(reassignment.batch_size);
  }
};

// Does nothing for a cell beyond the batch's matrix.
HACK_PORTABLE void FillCost(const Reassignment& reassignment, const ReassignmentMemory& memory,
                            std::int64_t batch, int row, int column) {
  const int size = reassignment.SizeOf(batch);
  if (row >= size || column >= PaddedWidth(size)) return;
  const std::int64_t* const rows = reassignment.RowsOf(batch);
  std::int32_t& cost = memory.CostsOf(reassignment, batch)[row * PaddedWidth(size) + column];
  cost = column >= size
             ? 0
             : PairCost(ImageSite(reassignment.points[rows[row]], reassignment.starting_norms[rows[row]]),
                        ParticleSite(reassignment.particles[rows[column]]), reassignment.loyalty);
}

template <typename Team>
HACK_PORTABLE void ReassignTogether(Team& team, const Reassignment& reassignment,
                                    const ReassignmentMemory& memory, std::int64_t batch) {
  const int size = reassignment.SizeOf(batch);
  const std::int64_t* const rows = reassignment.RowsOf(batch);
  Spot* const held = memory.held + batch * reassignment.batch_size;
  for (int i = team.rank(); i < size; i += team.size()) held[i] = reassignment.particles[rows[i]];
  const SolverState state(memory.StateOf(reassignment, batch), size);
  Solve(team, memory.CostsOf(reassignment, batch), size, state);
  for (int i = team.rank(); i < size; i += team.size())
    reassignment.particles[rows[i]] = held[state.column_of[i]];
}

}  // namespace hack::gpu
