#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "server/store/draft_store.h"
#include "server/store/feature_store.h"
#include "server/store/job_store.h"

// The shares of a job that workers do. Each is independent of the others in its stage, and safe to repeat.

namespace hack {

// Counts the grey ones among a sample of images, to choose the encoder.
struct SurveyTask {
  std::vector<StoredFile> files;
};

struct FeaturesTask {
  std::shared_ptr<const Draft> draft;
  FileRange range;
  std::int64_t file_count = 0;
  std::vector<StoredFile> to_spoil;             // if any, these in place of the range
  std::shared_ptr<const std::string> backbone;  // its weights, if there is one
};

struct FitTask {
  std::shared_ptr<const Draft> draft;
  DraftClass trained;
  double checkpoint_seconds = 0;
};

// Finds the images of one class that another class fits clearly better.
struct ReviewTask {
  std::shared_ptr<const Draft> draft;
  DraftClass reviewed;
};

struct Task {
  std::variant<SurveyTask, FeaturesTask, FitTask, ReviewTask> work;
  double weight = 1;  // its part in the stage's work
  std::string key;    // names it within its stage, across restarts too
};

}  // namespace hack
