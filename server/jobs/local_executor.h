#pragma once

#include <atomic>
#include <stop_token>
#include <string>
#include <vector>

#include "server/jobs/capacity.h"
#include "server/jobs/job_log.h"
#include "server/jobs/task_board.h"

namespace hack {

// Throws Error if the job has been cancelled or the daemon is stopping.
void CheckNotStopped(const std::stop_token& stop);

// Runs stages with child processes.
class LocalExecutor {
 public:
  // `worker_flags` go to each `hackd worker`.
  LocalExecutor(TaskBoard& board, const Capacity& capacity, std::vector<std::string> worker_flags)
      : board_(board), capacity_(capacity), worker_flags_(std::move(worker_flags)) {}

  // Returns when every task is done. A worker that dies is replaced. Throws Error if a task fails, workers
  // keep dying, or `stop` is requested. No worker outlives the call.
  void Run(Stage stage, const JobLog& log, const std::stop_token& stop);

  // From now on, a stage that is stopped gives its workers some seconds to checkpoint.
  void Drain() { is_draining_ = true; }

  TaskBoard& board() const { return board_; }

 private:
  TaskBoard& board_;
  const Capacity& capacity_;
  std::vector<std::string> worker_flags_;
  std::atomic<bool> is_draining_ = false;
};

}  // namespace hack
