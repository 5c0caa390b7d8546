#pragma once

#include <functional>
#include <vector>

#include "core/encoders/encoder_spec.h"
#include "core/evidence/opinion.h"

namespace hack {

// The first rows of each of a class's rivals, dirt and all. It is called only if they are needed.
using RivalSamples = std::function<const std::vector<Features>&()>;

// A class that has no bank yet.
struct ScreeningProblem {
  EncoderSpec spec;
  std::size_t number = 0;
  std::size_t members = 0;
  Features candidates;  // its first CandidateCount() members, with no two of one hash
  std::vector<std::size_t> rivals;
  RivalSamples rival_samples;
  const Opinion* opinion = nullptr;  // null in a model of one class
};

inline std::size_t CandidateCount(const EncoderSpec& spec, std::size_t members) {
  return 2 * spec.BankSize(members);
}

// The class's bank: the first candidates that belong to its body. What seems wrongly labelled, lies far out,
// or forms an island is left out, and so vouches for nothing. It is never empty.
Features ScreenClass(const ScreeningProblem& problem);

// The median, over `images`, of the squared distance to the `count`th nearest among all of `samples`.
// Infinite if there is none.
double UsualSquareTo(const Features& images, std::span<const Features> samples, std::size_t count);

}  // namespace hack
