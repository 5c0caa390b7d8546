#pragma once

// Includes LibTorch: for core/ only. docs/method.md describes both recipes.

#include <algorithm>
#include <span>
#include <vector>

#include "core/encoders/network.h"
#include "core/training/fit.h"

namespace hack {

// What a recipe works on.
struct Training {
  const FitProblem& problem;
  Network& network;
  const Weights& weights;
  Generator& generator;
  const FitProgress& progress;

  int Epochs() const { return problem.options.schedule.EpochsFor(problem.members.size()); }

  // Calls `step(epoch, rows)` for each batch of each epoch, in a new random order each epoch.
  void ForEachBatch(const auto& step) const {
    const std::size_t count = problem.members.size();
    const std::size_t batch_size = problem.options.schedule.batch_size;
    for (int epoch = 0; epoch < Epochs(); ++epoch) {
      const std::vector<std::int64_t> order = generator.Permutation(count);
      for (std::size_t begin = 0; begin < count; begin += batch_size) {
        const std::size_t end = std::min(begin + batch_size, count);
        step(epoch, std::span(order).subspan(begin, end - begin));
        progress((epoch + static_cast<double>(end) / static_cast<double>(count)) / Epochs());
      }
    }
  }
};

void TrainPaper(const Training& training);

// Returns the members' anchors.
std::vector<Anchors> TrainAnchored(const Training& training);

}  // namespace hack
