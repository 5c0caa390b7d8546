#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "proto/wire/digest.h"
#include "server/jobs/task.h"

namespace hack {

struct Stage {
  std::int64_t job_id = 0;
  std::string name;
  std::vector<Task> tasks;
  int side_by_side = 1;        // how many tasks fit in the capacity
  int threads = 1;             // for each task
  bool runs_networks = false;  // and so has use for a GPU
};

struct Progress {
  std::string stage;
  double fraction = 0;
  std::int64_t tasks_done = 0;
  std::int64_t task_count = 0;
  std::string waiting;  // why some of its workers do not run

  bool operator==(const Progress&) const = default;
};

struct Lease {
  std::int64_t job_id = 0;
  Task task;
  int threads = 1;
};

// Who calls, and the key of the task that it believes it holds.
struct Claim {
  std::string token;
  std::string task;
};

// Where the running stage's tasks wait, and its workers take them, one at a time. Thread-safe.
//
// An enrolled worker takes whichever task is next. A cluster's has a fixed share, so the board needs no
// memory of what it holds: it can outlive the daemon, or be started twice. Its token is SECRET/SHARE.
class TaskBoard {
 public:
  // For the job's runner. Opening a stage ends the last one, and its workers' tokens with it.
  void Open(Stage stage);
  // Shows the progress of work that the daemon does itself, as a stage with no tasks.
  void Announce(std::int64_t job_id, const std::string& name, double fraction);
  // Ends every token, and keeps the stage's progress on show.
  void DismissAll();
  void RequireNoFailure() const;  // throws Error with the first that a worker reported
  double GreyShare() const;       // the survey's finding

  // For enrolled workers.
  std::string Enrol();  // returns a new one's token
  // Ends a token. A task that it held goes back to wait; returns how often that task has been dropped
  // since its last checkpoint.
  int Dismiss(const std::string& token);
  std::size_t Waiting() const;

  // For shares. These replace any earlier ones, and leave out keys that are finished or unknown.
  void Assign(const Digest& secret_hash, const Shares& shares);
  bool HasWork(std::size_t first_share, std::size_t count) const;
  int NoteDeath(std::size_t first_share, std::size_t count);  // returns what Dismiss() would
  void NoteWaiting(std::string reason);
  bool HasBeenCalled() const;  // since Assign()
  std::vector<Task> Unfinished() const;
  bool IsDone() const;

  // Empty for another job than the running one.
  Progress ProgressOf(std::int64_t job_id) const;

  // For workers. An unknown token throws Error, and so does a task that is not the token's or is finished.
  std::optional<Lease> Take(const std::string& token);
  Lease Held(const Claim& claim);
  void Report(const Claim& claim, double fraction);
  void NoteCheckpoint(const Claim& claim);
  void Finish(const Claim& claim);
  void FinishSurvey(const Claim& claim, double grey_share);
  void Fail(const Claim& claim, const std::string& error);

 private:
  struct Worker {
    std::deque<std::size_t> tasks;  // it is at work on the first
    double fraction = 0;
  };

  struct State {
    Stage stage;
    std::map<std::string, std::size_t> unfinished;  // by key
    std::deque<std::size_t> waiting;
    std::map<std::string, Worker> enrolled;
    std::vector<Worker> shares;
    std::optional<Digest> secret_hash;
    bool has_been_called = false;
    std::string why_waiting;
    std::map<std::size_t, int> drops;
    double weight_done = 0;
    double weight = 0;
    double grey_share = 0;
    std::optional<std::string> failure;

    Worker& WorkerOf(const std::string& token);
    std::size_t TaskOf(const Claim& claim);
    void Finish(const Claim& claim);
  };

  mutable std::mutex mutex_;  // guards state_
  State state_;
};

}  // namespace hack
