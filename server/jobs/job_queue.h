#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/jobs/job_run.h"

namespace hack {

// Runs the store's jobs, oldest first, each with all of the capacity. Thread-safe.
class JobQueue {
 public:
  explicit JobQueue(const JobMeans& means) : means_(means), store_(means.store) {}

  // Starts with whatever the last daemon left.
  void Start();
  // Kills the running job's workers and waits for them. That job runs again at the next start.
  void Stop();

  // Throws Error, having queued nothing, for an unknown data set or class, or options out of range.
  JobRecord Submit(const ResourceName& dataset, const std::string& model_name, const JobOptions& options,
                   const std::string& request_id);

  // Throws Error if the job has succeeded or failed.
  JobRecord Cancel(const std::string& project, std::int64_t id);

  Progress ProgressOf(const JobRecord& job) const;
  bool Busy() const;

 private:
  void Serve(const std::stop_token& stop);
  void RunNext(const std::stop_token& stop);

  JobMeans means_;
  Store& store_;

  mutable std::mutex mutex_;  // guards the three below; taken before the store's
  bool has_work_ = true;
  std::int64_t running_id_ = 0;
  std::stop_source stop_running_;

  std::condition_variable_any wake_;
  std::jthread runner_;
};

}  // namespace hack
