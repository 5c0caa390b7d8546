#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/decision_store.h"

namespace hack {

inline constexpr std::string_view kAnyFinding = "any";
inline constexpr std::string_view kOutlierList = "outlier";

// The members mean what the fields of hack.v1.BrowseImagesRequest do.
struct ListQuery {
  std::string list;  // a finding, kAnyFinding, kOutlierList, or empty for every image
  std::string class_name;
  std::string search;
  std::vector<DecisionKind> decisions;  // an image needs one of them, unless there are none
  std::optional<double> min_norm;
  std::optional<double> max_label_quality;
  std::optional<std::int64_t> group;
  std::optional<std::int64_t> kind;
  bool typical_first = false;
  bool with_total = false;
};

struct ListPage {
  std::vector<std::int64_t> image_ids;
  std::optional<std::int64_t> total;  // of all pages
};

// A model's images in the orders that a person reviews them in. Thread-safe. An unknown class, or a model
// that has been deleted, throws Error.
class ListStore {
 public:
  explicit ListStore(Database& database) : database_(database) {}

  // A page of a finding's list, or of all images by norm, costs about as much as its images and the decided
  // ones that it skips. Anything longer goes in steps, and between those it frees the store and calls
  // `check`.
  ListPage Browse(const ModelRecord& model, const ListQuery& query, Page page,
                  const std::function<void()>& check);

  // For each path, the ids of the images that have it.
  std::vector<std::vector<std::int64_t>> IdsAt(const ModelRecord& model, std::span<const std::string> paths);

  // For each image, whether the model's job honoured a decision to keep or relabel it. If so it is in no
  // list.
  std::vector<bool> AreSettled(const ModelRecord& model, std::span<const ImageRecord> images);

 private:
  Database& database_;
};

}  // namespace hack
