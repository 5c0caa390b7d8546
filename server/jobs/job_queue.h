#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "server/jobs/housekeeper.h"
#include "server/jobs/quotas.h"
#include "server/jobs/running_job.h"

namespace hack {

// Starts the store's jobs when they are due a worker, each on a thread of its own. Thread-safe.
class JobQueue {
 public:
  JobQueue(const JobContext& context, Executors executors, const Quotas& quotas, Metrics& metrics);
  JobQueue(const JobQueue&) = delete;
  JobQueue& operator=(const JobQueue&) = delete;
  ~JobQueue() { Stop(); }

  // Starts with whatever the last daemon left.
  void Start();
  // The running jobs go on at the next start. Workers on this machine checkpoint, and are waited for.
  void Stop();

  // Throws Error, having queued nothing, for an unknown data set or class, options out of range, or a full
  // queue.
  JobRecord Submit(const ResourceName& dataset, const std::string& model_name, const JobOptions& options,
                   const std::string& request_id);

  // Throws Error if the job has succeeded or failed.
  JobRecord Cancel(const std::string& project, std::int64_t id);

  Progress ProgressOf(const JobRecord& job) const;
  bool Busy() const;

  // Of the job that a worker's token is for. Throws Error if that is not running.
  std::shared_ptr<TaskBoard> BoardFor(const std::string& token) const;

  FairShare& pool() { return pool_; }
  Housekeeper& housekeeper() { return housekeeper_; }

 private:
  // A job that has not ended.
  struct Entry {
    JobRecord record;
    std::string why_waiting;
    std::unique_ptr<FairShare::Claim> claim;  // from when it is next in its project until it runs
    double due_seconds = 0;                   // for which that has been due a worker
    std::shared_ptr<RunningJob> run;
  };

  void Serve(const std::stop_token& stop);
  void TakeOver();
  void Watch(double seconds);
  void RequireRoom(const std::string& project);

  // These need mutex_.
  void Admit(double seconds);
  static std::string WhyHeldBack(const Entry& entry, const std::vector<const Entry*>& running);

  JobContext context_;
  Store& store_;
  const Executors executors_;
  const Quotas& quotas_;
  Metrics& metrics_;
  FairShare pool_;
  Housekeeper housekeeper_;

  std::mutex submitting_;     // is held from a new job's checks until it has its entry
  mutable std::mutex mutex_;  // guards the three below; never held while the store is written to
  bool has_taken_over_ = false;
  bool has_news_ = false;
  std::map<std::int64_t, Entry> entries_;

  std::condition_variable_any wake_;
  std::jthread scheduler_;
};

}  // namespace hack
