#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/analysis/duplicates.h"
#include "core/analysis/originals.h"
#include "server/store/draft_store.h"

namespace hack {

// One distinct picture of a data set.
struct PictureCode {
  std::int64_t feature_id = 0;
  std::uint64_t code = 0;
};

// What a stage found for one of a class's distinct inputs.
struct InputResults {
  InputHash input_hash{};
  Results results;
};

// What a draft learns by looking across its classes. Thread-safe.
class ReviewStore {
 public:
  explicit ReviewStore(Database& database) : database_(database) {}

  // Largest first, then in hash order. Embeddings have none.
  std::vector<PictureCode> Pictures(const Draft& draft);
  Signature SignatureOf(const PictureCode& picture);
  // `leaders` is as GroupNearCopies gives it.
  void SaveNearCopies(const Draft& draft, std::span<const PictureCode> pictures,
                      std::span<const std::size_t> leaders);

  std::vector<DraftClass> Unreviewed(const Draft& draft);  // largest first
  // Gives the class's images the results that they do not have yet. Saving it again changes nothing.
  void SaveReview(const Draft& draft, const DraftClass& reviewed, std::span<const InputResults> found);

  // Passes each group of two or more images that show one picture to `change`, in the order of the ranking,
  // and keeps the results that it leaves them with.
  void ChangeCopies(const Draft& draft, const std::function<void(std::span<Copy>)>& change);

 private:
  Database& database_;
};

}  // namespace hack
