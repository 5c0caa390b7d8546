#pragma once

#include <string>
#include <vector>

#include "server/executors/queue_board.h"
#include "server/jobs/capacity.h"
#include "server/jobs/executor.h"

namespace hack {

// Runs stages with child processes, which each take the next task that waits. No worker outlives its stage,
// and when the daemon drains they get some seconds to checkpoint.
class LocalExecutor final : public Executor {
 public:
  // `worker_flags` go to each `hackd worker`.
  LocalExecutor(const Capacity& capacity, std::vector<std::string> worker_flags)
      : capacity_(capacity), worker_flags_(std::move(worker_flags)) {}

  void Run(Workload workload, const JobLog& log, const std::stop_token& stop) override;
  TaskBoard& board() override { return board_; }

 private:
  QueueBoard board_;
  const Capacity& capacity_;
  std::vector<std::string> worker_flags_;
};

}  // namespace hack
