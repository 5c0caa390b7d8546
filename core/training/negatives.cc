#include "core/training/negatives.h"

#include <algorithm>

#include "core/features/spoil.h"

namespace hack {

// A copy of a member is no negative.
Features Negatives(const FitProblem& problem, Generator& generator) {
  Features negatives(problem.members.shape());
  const auto offer = [&](const Features& from, std::size_t row) {
    if (!std::ranges::binary_search(problem.members.hashes(), from.hash(row))) negatives.Append(from, row);
  };
  for (std::size_t row = 0; row < kNegativesOfEachSort && negatives.size() < kNegativesOfEachSort; ++row) {
    for (const Features& rival : problem.rivals) {
      if (row < rival.size()) offer(rival, row);
    }
  }
  const Features spoiled = IsBackbone(problem.options.encoder.architecture)
                               ? problem.spoiled
                               : Spoil(problem.members, kNegativesOfEachSort, generator);
  for (std::size_t row = 0; row < spoiled.size(); ++row) offer(spoiled, row);
  // Nothing differs from the members, such as a lone vector of zeros. One negative keeps the loss defined.
  if (negatives.empty()) negatives.Append(problem.members, 0);
  return negatives;
}

}  // namespace hack
