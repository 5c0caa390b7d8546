#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>

#include "core/errors/error.h"
#include "server/jobs/fair_share.h"
#include "server/jobs/job_log.h"
#include "server/jobs/task_board.h"

namespace hack {

// Throws Error if the job has been cancelled or the daemon is stopping.
inline void CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorCode::kStopping, "the job was stopped");
}

// Gets workers for one job's stages, as many as the job is due. All but Elapse(), Drain() and board() is for
// the job's own thread.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // Returns when every task is done. A worker that dies or falls silent is replaced. Throws Error if a task
  // fails, workers keep dying, or `stop` is requested.
  virtual void Run(Workload workload, const JobLog& log, const std::stop_token& stop) = 0;

  // Is called several times a second, so that it can give its workers up while the daemon does a long stage
  // itself.
  virtual void Elapse(double /*seconds*/) {}

  // Ends any workers that it has kept for the job's next stage.
  virtual void EndJob() {}

  // From now on, a stage that is stopped will be taken up by the next daemon.
  void Drain() { is_draining_ = true; }

  // Where its workers take their tasks. Thread-safe.
  virtual TaskBoard& board() = 0;

 protected:
  static constexpr int kMostDeaths = 3;  // over one task, or before taking any

  static Error TooManyDeaths(const std::string& stage, const std::string& cause) {
    return {ErrorCode::kConflict,
            "a worker died " + std::to_string(kMostDeaths) + " times in the " + stage + " stage: " + cause};
  }

  bool is_draining() const { return is_draining_; }

 private:
  std::atomic<bool> is_draining_ = false;
};

// One kind of executor, for all jobs.
struct Executors {
  Portion pool;   // that the jobs share
  Portion least;  // with which one can start
  double turn_seconds = 0;
  // The claim outlives the executor's last call, but for board().
  std::function<std::unique_ptr<Executor>(FairShare::Claim&)> make;
  // Ends any workers that jobs which are over have left behind.
  std::function<void()> tidy = [] {};
};

}  // namespace hack
