#pragma once

#include <span>
#include <vector>

#include "core/analysis/results.h"
#include "server/store/draft_store.h"

namespace hack {

// What a stage found for one of a class's distinct inputs.
struct InputResults {
  InputHash input_hash{};
  Results results;
};

// What a draft learns by looking across its classes. Thread-safe.
class ReviewStore {
 public:
  explicit ReviewStore(Database& database) : database_(database) {}

  std::vector<DraftClass> Unreviewed(const Draft& draft);  // largest first
  // Gives the class's images the results that they do not have yet. Saving it again changes nothing.
  void SaveReview(const Draft& draft, const DraftClass& reviewed, std::span<const InputResults> found);

 private:
  Database& database_;
};

}  // namespace hack
