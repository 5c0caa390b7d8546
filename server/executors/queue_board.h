#pragma once

#include <atomic>
#include <map>
#include <string>

#include "server/jobs/task_board.h"

namespace hack {

// For workers that the daemon starts and watches itself. Each takes whichever task is next, and keeps its
// token from stage to stage.
class QueueBoard final : public TaskBoard {
 public:
  std::string Enrol();  // returns a new worker's token

  // Ends a token. A task that it held goes back to wait. Returns how often that task has been dropped since
  // its last checkpoint, or 0 if it held none.
  int Dismiss(const std::string& token);

  std::size_t Waiting() const;

  void KeepIdleWorkers(bool keeps) { keeps_idle_workers_ = keeps; }
  bool KeepsIdleWorkers() const override { return keeps_idle_workers_; }

 private:
  void Reset(std::size_t task_count) override;
  TaskList& TasksOf(const std::string& token) override;
  void Refill(TaskList& tasks) override;

  std::atomic<bool> keeps_idle_workers_ = false;
  TaskList waiting_;
  std::map<std::string, TaskList> enrolled_;  // by token; each holds one task at most
};

}  // namespace hack
