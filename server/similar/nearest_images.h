#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/features/features.h"
#include "server/store/model_store.h"

namespace hack {

struct NearImage {
  ImageRecord image;
  double distance = 0;  // Euclidean, with pixels scaled to [0, 1]
};

// Images whose neighbours are sought.
struct Sought {
  Features rows;                  // of the encoder's RowShape()
  std::vector<std::int64_t> ids;  // for each row: the training image that it is, or 0 for a new one
};

// Throws Error for a model that keeps no features.
Sought SoughtTrainingImages(ModelStore& models, const ModelRecord& model,
                            std::span<const ImageRecord> images);

struct NearestOptions {
  std::size_t count = 10;
  std::string class_name;               // to search; all if empty
  std::function<void()> check = [] {};  // is called now and then, and may throw to end the search
};

// For each sought image the nearest training images but itself, nearest first. Ties go by the ranking's
// order. It is exact, and reads the model's features once, a few megabytes at a time.
std::vector<std::vector<NearImage>> FindNearestImages(ModelStore& models, const ModelRecord& model,
                                                      const Sought& sought, const NearestOptions& options);

}  // namespace hack
