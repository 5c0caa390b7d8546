#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "server/serving/serving.h"

namespace hack {

// A new image's score, with what was computed on the way to it.
struct NewImage {
  ImageRecord record;     // it has no path
  Features row;           // one, of the encoder's RowShape()
  std::string thumbnail;  // empty for an embedding
  std::int64_t longest_side = 0;
};

// Judges as Serving::Score does, for callers that need each image's features too. Those are computed once.
struct NewImageJudge {
  Serving& serving;
  FeatureStore& cache;
  const Limits& limits;
  int threads = 1;
  std::function<bool()> is_wanted;  // any thread may call it; once it is false, Judge throws Error

  // One answer for each query, in order.
  std::vector<OrError<NewImage>> Judge(const ServedModel& model,
                                       std::span<const OrError<Query>> queries) const;
};

}  // namespace hack
