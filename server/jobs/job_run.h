#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>

#include "server/jobs/capacity.h"
#include "server/jobs/card_records.h"
#include "server/jobs/executor.h"
#include "server/jobs/stage.h"
#include "server/store/store.h"
#include "server/weights/weights_library.h"

namespace hack {

// What jobs are run with. It outlives them.
struct JobContext {
  Store& store;
  CardRecords& cards;
  const Capacity& capacity;  // of this machine, or of one of a cluster's workers
  const WeightsLibrary& weights;
  std::span<const Stage> stages;
  double checkpoint_seconds = 0;
};

// Takes one job through the stages. Their work is whatever the store still lacks, so a job that was cut
// short goes on from its last finished task.
class JobRun {
 public:
  JobRun(const JobContext& context, Executor& executor, JobRecord job, std::stop_token stop);

  // Publishes the model, or throws with the reason why the job failed or stopped. Returns false if the job
  // was cancelled at the last moment.
  bool Run();

  // Any thread may call these three.
  // Forgives the daemon's earlier deaths if a worker has taken the job further than it ever was.
  void NoteHeadway();
  int crashes() const { return crashes_; }
  bool is_planned() const { return is_planned_; }

  // The rest is for the stages.
  void NotePlanned() { is_planned_ = true; }
  Store& store() const { return context_.store; }
  const Capacity& capacity() const { return context_.capacity; }
  const JobRecord& record() const { return job_; }
  const JobLog& log() const { return log_; }
  const std::stop_token& stop() const { return stop_; }

  // The first stage makes the draft, unless an earlier run of the job has.
  bool has_draft() const { return draft_ != nullptr; }
  void CreateDraft(const ModelSettings& settings);
  const Draft& draft() const { return *draft_; }
  const std::shared_ptr<const Draft>& shared_draft() const {
    return draft_;
  }  // for a task, which may outlive this

  // The share of the present workload that is done.
  double Fraction() const { return executor_.board().Shown().fraction; }

  // Downloads them if need be. Null for an encoder with no backbone.
  std::shared_ptr<const std::string> BackboneWeights();

  // Has workers do the tasks, and returns when all are saved. It fills in the job, the stage and the draft.
  void Execute(Workload workload);

 private:
  void RunStages();

  JobContext context_;
  Executor& executor_;
  JobRecord job_;
  JobLog log_;
  std::stop_token stop_;
  std::string_view stage_;
  std::shared_ptr<const Draft> draft_;
  std::atomic<bool> is_planned_ = false;
  std::atomic<int> crashes_;
  std::mutex mutex_;  // guards the one below
  bool is_at_furthest_stage_ = false;
};

}  // namespace hack
