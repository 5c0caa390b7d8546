#pragma once

#include <span>
#include <vector>

#include "core/analysis/duplicates.h"
#include "server/store/draft_store.h"

namespace hack {

// One distinct picture of a data set.
struct PictureCode {
  std::int64_t feature_id = 0;
  std::uint64_t code = 0;
};

struct NewSuggestion {
  std::string_view input_hash;
  std::int64_t class_number = 0;
  double margin = 0;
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
  // Saving one again changes nothing.
  void SaveSuggestions(const Draft& draft, const DraftClass& reviewed,
                       std::span<const NewSuggestion> suggestions);

 private:
  Database& database_;
};

}  // namespace hack
