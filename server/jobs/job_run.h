#pragma once

#include <memory>
#include <stop_token>

#include "server/jobs/capacity.h"
#include "server/jobs/local_executor.h"
#include "server/store/store.h"

namespace hack {

// Takes one job through its stages. Their tasks are whatever the store still lacks, so a job that was cut
// short goes on from its last finished task.
class JobRun {
 public:
  JobRun(Store& store, LocalExecutor& executor, const Capacity& capacity, JobRecord job,
         std::stop_token stop);

  // Publishes the model, or throws with the reason why the job failed or stopped.
  void Run();

 private:
  Architecture ChooseEncoder();
  ModelSettings ChooseSettings();
  void RunFeatures();
  void RunFit();

  Store& store_;
  LocalExecutor& executor_;
  const Capacity& capacity_;
  JobRecord job_;
  JobLog log_;
  std::stop_token stop_;
  std::shared_ptr<const Draft> draft_;
};

}  // namespace hack
