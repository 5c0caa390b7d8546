#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/jobs/job_run.h"
#include "server/jobs/quotas.h"
#include "server/telemetry/metrics.h"

namespace hack {

// Runs the store's jobs, one at a time, each with all of the capacity. Projects take turns. Thread-safe.
class JobQueue {
 public:
  JobQueue(const JobContext& context, const Quotas& quotas, Metrics& metrics)
      : context_(context), store_(context.store), quotas_(quotas), metrics_(metrics) {}

  // Starts with whatever the last daemon left.
  void Start();
  // The running job goes on at the next start. Workers on this machine checkpoint, and are waited for.
  void Stop();

  // Throws Error, having queued nothing, for an unknown data set or class, options out of range, or a full
  // queue.
  JobRecord Submit(const ResourceName& dataset, const std::string& model_name, const JobOptions& options,
                   const std::string& request_id);

  // Throws Error if the job has succeeded or failed.
  JobRecord Cancel(const std::string& project, std::int64_t id);

  Progress ProgressOf(const JobRecord& job) const;
  bool Busy() const;

 private:
  void Serve(const std::stop_token& stop);
  void RunNext(const std::stop_token& stop);
  void RequireRoom(const std::string& project);

  JobContext context_;
  Store& store_;
  const Quotas& quotas_;
  Metrics& metrics_;

  mutable std::mutex mutex_;  // guards the three below; taken before the store's
  bool has_work_ = true;
  std::int64_t running_id_ = 0;
  std::stop_source stop_running_;

  std::condition_variable_any wake_;
  std::jthread runner_;
};

}  // namespace hack
