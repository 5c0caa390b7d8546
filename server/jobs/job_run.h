#pragma once

#include <memory>
#include <stop_token>

#include "server/jobs/capacity.h"
#include "server/jobs/executor.h"
#include "server/store/store.h"
#include "server/weights/weights_library.h"

namespace hack {

// What jobs are run with. It outlives them.
struct JobContext {
  Store& store;
  Executor& executor;
  const Capacity& capacity;  // of this machine, or of one of a cluster's workers
  const WeightsLibrary& weights;
  double checkpoint_seconds = 0;
};

// Takes one job through its stages. Their tasks are whatever the store still lacks, so a job that was cut
// short goes on from its last finished task.
class JobRun {
 public:
  JobRun(const JobContext& context, JobRecord job, std::stop_token stop);

  // Publishes the model, or throws with the reason why the job failed or stopped. Returns false if the job
  // was cancelled at the last moment.
  bool Run();

 private:
  void RunFeatures();
  void RunNegatives();
  void RunFit();
  void RunReview();
  void RunStage(Stage stage);
  std::shared_ptr<const std::string> BackboneWeights();  // null for an encoder with no backbone

  JobContext context_;
  Store& store_;
  JobRecord job_;
  JobLog log_;
  std::stop_token stop_;
  std::shared_ptr<const Draft> draft_;
  std::shared_ptr<const std::string> weights_;
};

}  // namespace hack
