#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "server/jobs/task.h"

namespace hack {

struct Progress {
  std::string stage;
  double fraction = 0;
  std::int64_t tasks_done = 0;
  std::int64_t task_count = 0;
  std::string waiting;  // why it is queued, or some of its workers do not run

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

// A worker's token begins with its job's id. The id of a malformed one is 0.
std::string NewWorkerToken(std::int64_t job_id);
std::int64_t JobOfWorkerToken(std::string_view token);

// What the board knows of one worker.
struct WorkerState {
  bool has_work = false;
  std::uint64_t calls = 0;  // without those for a task that got none, which show nothing of its other threads
};

// Keeps account of one job's running stage and its tasks, which its workers take one at a time. Which worker
// gets which task is left to a subclass, and each executor has its own. Thread-safe.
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
  std::size_t UnfinishedCount() const;
  bool IsDone() const { return UnfinishedCount() == 0; }
  bool IsHeldUp() const;  // tasks are left, and nobody is at work on one
  // Whether anything has been saved since the last call that a restart would not do again.
  bool TakeHeadway();

  Progress Shown() const;

  // For workers. An unknown token throws Error, and so does a task that is not the token's or is finished.
  // One that has been asked to give way gives its task back by asking for another.
  std::optional<Lease> Take(const std::string& token);
  void Hear(const std::string& token);
  std::string StageName() const;
  // Whether a worker that got no task should stay, and ask again.
  virtual bool KeepsIdleWorkers() const { return false; }
  Lease Held(const Claim& claim);
  bool Report(const Claim& claim, double fraction);  // returns whether the worker is asked to give way
  void NoteCheckpoint(const Claim& claim);
  void Finish(const Claim& claim, bool is_headway = true);
  void Fail(const Claim& claim, const std::string& error);

  static Error UnknownToken() { return {ErrorCode::kDenied, "this worker's job is no longer running"}; }

 protected:
  using TaskList = std::deque<std::size_t>;  // by their places in the workload

  // Of one token.
  struct Desk {
    TaskList tasks;  // it works on the first
    bool gives_way = false;
    std::uint64_t calls = 0;

    void AddTo(WorkerState& state) const {
      state.has_work |= !tasks.empty();
      state.calls += calls;
    }
  };

  // It guards a subclass's members too, and is held for each of the calls below.
  std::unique_lock<std::mutex> Lock() const { return std::unique_lock(mutex_); }

  // Takes every worker's tasks away. That many are then still to be given out.
  virtual void Reset(std::size_t task_count) = 0;
  virtual Desk& DeskOf(const std::string& token) = 0;
  // Called when a worker with no task asks for one.
  virtual void Refill(Desk& /*desk*/) {}
  // Takes a task that is to be given out again.
  virtual void PutBack(std::size_t task) = 0;

  std::optional<std::size_t> FindUnfinished(const std::string& key) const;
  const Task& TaskAt(std::size_t task) const { return state_.workload->tasks[task]; }
  bool IsAtWork(const Desk& desk) const;
  void Halt(const Desk& desk);  // its first task is no longer under way
  void Clear(Desk& desk);       // puts all of its tasks back
  // Its worker has died. Returns how often that has happened since its first task's last checkpoint, or 0 if
  // it has none.
  int Drop(const Desk& desk);

 private:
  struct State {
    std::shared_ptr<const Workload> workload = std::make_shared<const Workload>();
    std::map<std::string, std::size_t> unfinished;  // by key
    std::map<std::size_t, double> fractions;        // of the tasks under way
    std::map<std::size_t, double> saved;            // the same, at their last checkpoints
    std::map<std::size_t, int> drops;
    double weight_done = 0;
    double weight = 0;
    std::string why_waiting;
    std::optional<std::string> failure;
  };

  Desk& Caller(const std::string& token);
  Desk& Holder(const Claim& claim);

  mutable std::mutex mutex_;  // guards the two below
  State state_;
  bool has_headway_ = false;
};

}  // namespace hack
