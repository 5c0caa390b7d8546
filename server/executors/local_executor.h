#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/executors/queue_board.h"
#include "server/jobs/capacity.h"
#include "server/jobs/card_records.h"
#include "server/jobs/executor.h"
#include "server/jobs/stopwatch.h"
#include "server/worker/child_process.h"

namespace hack {

// What the local executors of all jobs have in common. The references outlive them.
struct Workplace {
  const Capacity& capacity;
  CardRecords& cards;
  std::vector<std::string> worker_flags;  // for each `hackd worker`
  double most_silence = 0;                // in seconds
};

// Runs stages with child processes, which each take the next task that waits. A worker is slow to start, so
// it stays for the job's next stage if that has a seat for it, and one with a GPU stays until another job
// comes. No worker outlives its job, and when the daemon drains they get some seconds to checkpoint.
class LocalExecutor final : public Executor {
 public:
  LocalExecutor(Workplace workplace, FairShare::Claim& claim) : site_(std::move(workplace)), claim_(claim) {}

  void Run(Workload workload, const JobLog& log, const std::stop_token& stop) override;
  void Elapse(double seconds) override;
  void EndJob() override;
  TaskBoard& board() override { return board_; }

 private:
  struct Worker {
    int tasks = 0;  // that the stage has it do side by side; 0 if it has no seat in this stage
    FairShare::Place place;
    bool is_active = false;                 // it counts against what the job is due, and may take tasks
    std::vector<std::string> tokens;        // one for each thread; those beyond `tasks` rest
    std::unique_ptr<ChildProcess> process;  // null while the seat is free
    Silence silence;
  };

  void Reseat(const Workload& workload);
  void Supervise(const JobLog& log, const std::stop_token& stop);
  // Dismisses a worker that has ended or fallen silent. Throws Error if that has happened too often.
  void Examine(Worker& worker, double seconds, const JobLog& log);
  void KeepToWhatIsDue();
  void SetActive(Worker& worker, bool is_active);
  bool HasTask(const Worker& worker) const { return board_.StateOf(worker.tokens).has_work; }
  void Start(Worker& worker);
  // Ends its process and its tokens. Returns the most times that one of its tasks has been dropped.
  int Dismiss(Worker& worker, bool tasks_may_be_to_blame = true);
  // Gives them some seconds to leave by themselves.
  void WaitForExits();

  QueueBoard board_;
  const Workplace site_;
  FairShare::Claim& claim_;
  std::mutex mutex_;  // guards all below; held for the whole of a stage
  double idle_seconds_ = 0;
  std::vector<Worker> workers_;
  // Of the present stage.
  std::int64_t job_id_ = 0;
  std::string stage_;
  int seats_ = 0;
  Portion each_;
  int idle_deaths_ = 0;
};

}  // namespace hack
