#pragma once

#include <atomic>
#include <map>
#include <span>
#include <string>

#include "server/jobs/task_board.h"

namespace hack {

// For workers that the daemon starts and watches itself. Each takes whichever task is next, and keeps its
// token from stage to stage.
class QueueBoard final : public TaskBoard {
 public:
  std::string Enrol(std::int64_t job_id);  // returns a new worker's token

  // Ends a token. A task that it held goes back to wait. Returns how often that task has been dropped since
  // its last checkpoint, or 0 if it held none. It is not counted as dropped unless it `may_be_to_blame`.
  int Dismiss(const std::string& token, bool may_be_to_blame = true);

  // A token that rests is given no task, and is asked to give back the one that it has.
  void SetResting(const std::string& token, bool rests);

  WorkerState StateOf(std::span<const std::string> tokens) const;
  std::size_t Waiting() const;

  void KeepIdleWorkers(bool keeps) { keeps_idle_workers_ = keeps; }
  bool KeepsIdleWorkers() const override { return keeps_idle_workers_; }

 private:
  void Reset(std::size_t task_count) override;
  Desk& DeskOf(const std::string& token) override;
  void Refill(Desk& desk) override;
  void PutBack(std::size_t task) override { waiting_.push_front(task); }

  std::atomic<bool> keeps_idle_workers_ = false;
  TaskList waiting_;
  std::map<std::string, Desk> enrolled_;  // by token; each holds one task at most
};

}  // namespace hack
