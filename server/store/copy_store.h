#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/duplicates.h"
#include "core/analysis/originals.h"
#include "server/store/draft_store.h"

namespace hack {

// One distinct input of a data set of images.
struct StoredPicture {
  std::int64_t id = 0;  // in the cache of features
  InputHash hash{};
  std::int64_t longest_side = 0;
  Sketch sketch;
};

// A row of a model's ranking, as scoring searches it.
struct KeptSketch {
  std::int64_t ordinal = 0;
  Sketch sketch;
  std::string features;  // for ExpandRow(), if they were asked for
};

struct TrainingImage {
  std::string path;
  InputHash leader{};  // its own input hash, unless it is a copy
  std::string thumbnail;
};

// Which pictures are copies of which. Thread-safe.
class CopyStore {
 public:
  explicit CopyStore(Database& database) : database_(database) {}

  // In hash order. Embeddings have none.
  std::vector<StoredPicture> Pictures(const Draft& draft);
  Features Rows(const Draft& draft, std::span<const StoredPicture> pictures);
  // One for each id. It is empty for a picture that is not in the draft's data set.
  std::vector<std::string> Thumbnails(const Draft& draft, std::span<const std::int64_t> ids);
  // Replaces what was saved before. Throws Error for a leader that is not one of `pictures`.
  void Save(const Draft& draft, std::span<const StoredPicture> pictures, std::span<const CopyLink> links);

  // Of a draft or a model.
  Leaders LeadersOf(std::int64_t model_id);

  // Passes each group of two or more images that show one picture to `change`, in the order of the ranking,
  // and keeps the results that it leaves them with. An image that a person has kept is nobody's duplicate.
  void ChangeCopies(const Draft& draft, const std::function<void(std::span<Copy>)>& change);

  // For scoring. A model that has been deleted has nothing.
  bool KeepsInputs(std::int64_t model_id);
  std::vector<KeptSketch> Sketches(std::int64_t model_id, Page page, bool with_features);
  std::optional<TrainingImage> WithInput(std::int64_t model_id, const InputHash& hash);  // has no thumbnail
  std::optional<TrainingImage> At(std::int64_t model_id, std::int64_t ordinal);

 private:
  Database& database_;
};

}  // namespace hack
