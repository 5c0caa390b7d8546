#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/originals.h"
#include "core/training/fit.h"
#include "server/store/draft_store.h"
#include "server/store/feature_store.h"
#include "server/store/review_store.h"

namespace hack {

// What a worker hands back for a task. A stage fills the parts that it has use for.
struct TaskOutcome {
  std::vector<FileFeatures> files;
  std::vector<InputResults> inputs;
  std::string weights;
  std::map<std::string, double> numbers;
  std::vector<CopyLink> copies;
};

// A part of a stage that one worker does. It is independent of the stage's other tasks, and safe to repeat.
struct Task {
  double weight = 1;  // its part in the stage's work
  std::string key;    // names it within its stage, across restarts too

  // It is about one class, or about some files.
  std::optional<DraftClass> own_class;
  std::int64_t file_count = 0;
  std::function<std::vector<StoredFile>()> files;

  // Any thread may call this and `files`, also after the stage has ended. It may throw Error to refuse.
  std::function<void(TaskOutcome)> save;
};

// A stage's tasks for one job, and what they share.
struct Workload {
  std::int64_t job_id = 0;
  std::string stage;
  std::vector<Task> tasks;
  int side_by_side = 1;                            // how many tasks fit in the capacity
  int threads = 1;                                 // for each task
  std::uint64_t bytes = std::uint64_t{512} << 20;  // that its largest task is expected to need
  bool runs_networks = false;                      // and so has use for a GPU
  bool trains = false;                             // and so relies on HACK's kernels
  std::uint64_t gpu_bytes = 0;                     // the same, on a GPU; 0 if they share theirs

  std::shared_ptr<const Draft> draft;           // null until the job's settings are chosen
  std::shared_ptr<const std::string> backbone;  // its weights, if the tasks need them
  double checkpoint_seconds = 0;
  std::uint64_t most_decoding_bytes = UINT64_MAX;  // for one picture
  std::vector<int> bands;                          // of the job's options, while it has no draft
};

// What a worker is told of its task. It asks the daemon for the data.
struct TaskBrief {
  TrainingOptions training;  // the draft's; before there is one, only its bands
  DraftClass own_class;
  std::int64_t file_count = 0;
  double checkpoint_seconds = 0;
  int threads = 1;
  Stepping stepping;  // the worker chooses this itself, by what its GPU can do
};

}  // namespace hack
