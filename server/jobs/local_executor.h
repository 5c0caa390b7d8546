#pragma once

#include <stop_token>
#include <string>

#include "server/jobs/capacity.h"
#include "server/jobs/job_log.h"
#include "server/jobs/task_board.h"

namespace hack {

// Throws Error if the job has been cancelled or the daemon is stopping.
void CheckNotStopped(const std::stop_token& stop);

// Runs stages with child processes.
class LocalExecutor {
 public:
  LocalExecutor(TaskBoard& board, const Capacity& capacity, std::string worker_address)
      : board_(board), capacity_(capacity), worker_address_(std::move(worker_address)) {}

  // Returns when every task is done. A worker that dies is replaced. Throws Error if a task fails, workers
  // keep dying, or `stop` is requested. No worker outlives the call.
  void Run(Stage stage, const JobLog& log, const std::stop_token& stop);

  TaskBoard& board() const { return board_; }

 private:
  TaskBoard& board_;
  const Capacity& capacity_;
  std::string worker_address_;
};

}  // namespace hack
