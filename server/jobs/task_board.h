#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "server/jobs/card_records.h"
#include "server/jobs/task.h"

namespace hack {

struct Progress {
  std::string stage;
  double fraction = 0;
  std::int64_t tasks_done = 0;
  std::int64_t task_count = 0;
  std::string waiting;  // why some of its workers do not run

  bool operator==(const Progress&) const = default;
};

// A worker's task. It stays valid when the stage ends.
struct Lease {
  std::shared_ptr<const Workload> workload;
  const Task& task;
};

// Who calls, and the key of the task that it believes it holds.
struct Claim {
  std::string token;
  std::string task;
};

// Keeps account of the running stage's tasks, which its workers take one at a time. Which worker gets which
// task is left to a subclass, and each executor has its own. Thread-safe.
class TaskBoard {
 public:
  TaskBoard() = default;
  TaskBoard(const TaskBoard&) = delete;
  TaskBoard& operator=(const TaskBoard&) = delete;
  virtual ~TaskBoard() = default;

  // For the job's runner. Opening a stage ends the last one.
  void Open(Workload workload);
  // Shows the progress of work that the daemon does itself, as a stage with no tasks.
  void Announce(std::int64_t job_id, const std::string& name, double fraction);
  // Takes every task back, and keeps the stage's progress on show.
  void Close();
  void NoteWaiting(std::string reason);
  void RequireNoFailure() const;  // throws Error with the first that a worker reported
  std::vector<Task> Unfinished() const;
  bool IsDone() const;

  // Empty for another job than the running one.
  Progress ProgressOf(std::int64_t job_id) const;

  // For workers. An unknown token throws Error, and so does a task that is not the token's or is finished.
  std::optional<Lease> Take(const std::string& token);
  std::string StageName() const;
  // Whether a worker that got no task should stay, and ask again.
  virtual bool KeepsIdleWorkers() const { return false; }
  Lease Held(const Claim& claim);
  void Report(const Claim& claim, double fraction);
  void NoteCheckpoint(const Claim& claim);
  void Finish(const Claim& claim);
  void Fail(const Claim& claim, const std::string& error);

  CardRecords& cards() { return cards_; }

 protected:
  // One worker's tasks, by their places in the workload. It is at work on the first.
  using TaskList = std::deque<std::size_t>;

  static Error UnknownToken() { return {ErrorCode::kDenied, "this worker's job is no longer running"}; }

  // It guards a subclass's members too, and is held for each of the calls below.
  std::unique_lock<std::mutex> Lock() const { return std::unique_lock(mutex_); }

  // Takes every worker's tasks away. That many are then still to be given out.
  virtual void Reset(std::size_t task_count) = 0;
  virtual TaskList& TasksOf(const std::string& token) = 0;
  // Called when a worker with no task asks for one.
  virtual void Refill(const std::string& /*token*/, TaskList& /*tasks*/) {}

  std::optional<std::size_t> FindUnfinished(const std::string& key) const;
  // Its worker has died. Returns how often that has happened since the task's last checkpoint.
  int Drop(std::size_t task);

 private:
  struct State {
    std::shared_ptr<const Workload> workload = std::make_shared<const Workload>();
    std::map<std::string, std::size_t> unfinished;  // by key
    std::map<std::size_t, double> fractions;        // of the tasks under way
    std::map<std::size_t, int> drops;
    double weight_done = 0;
    double weight = 0;
    std::string why_waiting;
    std::optional<std::string> failure;
  };

  std::size_t TaskOf(const Claim& claim);

  mutable std::mutex mutex_;  // guards state_
  State state_;
  CardRecords cards_;
};

}  // namespace hack
