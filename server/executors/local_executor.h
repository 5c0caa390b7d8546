#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/executors/queue_board.h"
#include "server/jobs/capacity.h"
#include "server/jobs/executor.h"
#include "server/worker/child_process.h"

namespace hack {

// Runs stages with child processes, which each take the next task that waits. A worker is slow to start, so
// it stays for the job's next stage if that has a seat for it, and one with a GPU stays in any case. No
// worker outlives its job, and when the daemon drains they get some seconds to checkpoint.
class LocalExecutor final : public Executor {
 public:
  // `worker_flags` go to each `hackd worker`.
  LocalExecutor(const Capacity& capacity, std::vector<std::string> worker_flags)
      : capacity_(capacity), worker_flags_(std::move(worker_flags)) {}

  void Run(Workload workload, const JobLog& log, const std::stop_token& stop) override;
  void EndJob() override;
  TaskBoard& board() override { return board_; }

 private:
  struct Worker {
    Seat seat;
    std::vector<std::string> tokens;        // one for each thread; those beyond its seat's tasks rest
    std::unique_ptr<ChildProcess> process;  // null while the seat is free
  };

  void Reseat(const std::vector<Seat>& seats);
  void Supervise(std::int64_t job_id, const std::string& stage, const JobLog& log,
                 const std::stop_token& stop);
  void Start(Worker& worker);
  void RestSpareThreads(const Worker& worker);
  // Ends its process and its tokens. Returns the most times that one of its tasks has been dropped.
  int Dismiss(Worker& worker, bool tasks_may_be_to_blame = true);
  // Gives them some seconds to leave by themselves.
  void WaitForExits();

  QueueBoard board_;
  const Capacity& capacity_;
  std::vector<std::string> worker_flags_;
  std::vector<Worker> workers_;
};

}  // namespace hack
