#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "server/jobs/job_run.h"
#include "server/telemetry/metrics.h"

namespace hack {

// After this many of the daemon's deaths, no two such jobs run together, so that the blame falls on one.
inline constexpr int kCrashesOfASuspect = 2;

// Returns false if the job had ended already.
bool FailJob(JobStore& jobs, std::int64_t id, const std::string& cause);

// A job's thread, which writes down how the job ends. Thread-safe, but one thread at a time calls Elapse()
// and Join().
class RunningJob {
 public:
  RunningJob(const JobContext& context, const JobRecord& job, std::unique_ptr<FairShare::Claim> claim,
             const Executors& executors, Metrics& metrics);

  // For a job that has been cancelled.
  void Stop() { stop_.request_stop(); }
  // Together these stop it, and leave it queued for the next daemon.
  void Drain();
  void Requeue();
  void Join();

  // Counts its time unless it waits for workers, and fails it past `most_seconds`, unless that is 0.
  void Elapse(double seconds, double most_seconds);

  bool IsOver() const { return is_over_; }
  bool IsPlanned() const { return run_.is_planned(); }
  bool IsSuspect() const { return run_.crashes() >= kCrashesOfASuspect; }
  TaskBoard& board() const { return executor_->board(); }

 private:
  void Serve();
  void RunAndRecord();

  JobStore& jobs_;
  CardRecords& cards_;
  Metrics& metrics_;
  const std::int64_t id_;
  std::unique_ptr<FairShare::Claim> claim_;  // until Join()
  const std::unique_ptr<Executor> executor_;
  std::stop_source stop_;
  JobRun run_;
  std::atomic<bool> is_draining_ = false;
  std::atomic<bool> is_out_of_time_ = false;
  std::atomic<bool> is_over_ = false;
  std::atomic<double> seconds_;
  double saved_seconds_;
  std::jthread thread_;
};

}  // namespace hack
