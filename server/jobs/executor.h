#pragma once

#include <atomic>
#include <stop_token>

#include "core/errors/error.h"
#include "server/jobs/job_log.h"
#include "server/jobs/task_board.h"

namespace hack {

// Throws Error if the job has been cancelled or the daemon is stopping.
inline void CheckNotStopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorCode::kStopping, "the job was stopped");
}

// Gets workers for a stage. All but Drain() and board() is for the thread that runs jobs.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // Returns when every task is done. A worker that dies is replaced. Throws Error if a task fails, workers
  // keep dying, or `stop` is requested.
  virtual void Run(Workload workload, const JobLog& log, const std::stop_token& stop) = 0;

  // Ends any workers that it has kept for the job's next stage.
  virtual void EndJob() {}

  // Ends any workers that jobs which are over have left behind.
  virtual void Tidy() {}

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

}  // namespace hack
