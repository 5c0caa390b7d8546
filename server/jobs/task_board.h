#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/jobs/task.h"

namespace hack {

struct Stage {
  std::int64_t job_id = 0;
  std::string name;
  std::vector<Task> tasks;
  int workers = 1;
  int threads = 1;  // for each worker
};

struct Progress {
  std::string stage;
  double fraction = 0;
  std::int64_t tasks_done = 0;
  std::int64_t task_count = 0;

  bool operator==(const Progress&) const = default;
};

struct Lease {
  std::int64_t job_id = 0;
  Task task;
  int threads = 1;
};

// Where the running stage's tasks wait, and its workers take them, one at a time. Thread-safe.
class TaskBoard {
 public:
  // For the job's runner. Opening a stage ends the last one, and its workers' tokens with it.
  void Open(Stage stage);
  // Shows the progress of work that the daemon does itself, as a stage with no tasks.
  void Announce(std::int64_t job_id, const std::string& name, double fraction);
  std::string Enrol();  // returns a new worker's token
  // Ends a token. A task that it held goes back to wait; returns how often that task has been dropped
  // since its last checkpoint.
  int Dismiss(const std::string& token);
  // Ends every token, and keeps the stage's progress on show.
  void DismissAll();
  std::size_t Waiting() const;
  std::optional<std::string> Failure() const;
  double GreyShare() const;  // the survey's finding

  // Empty for another job than the running one.
  Progress ProgressOf(std::int64_t job_id) const;

  // For workers. An unknown token, or one that should hold a task and does not, throws Error.
  std::optional<Lease> Take(const std::string& token);
  Lease Held(const std::string& token);
  void Report(const std::string& token, double fraction);
  void NoteCheckpoint(const std::string& token);
  void Finish(const std::string& token);
  void FinishSurvey(const std::string& token, double grey_share);
  void Fail(const std::string& token, const std::string& error);

 private:
  struct Worker {
    std::optional<std::size_t> task;
    double fraction = 0;
  };

  struct State {
    Stage stage;
    std::deque<std::size_t> waiting;
    std::map<std::string, Worker> workers;
    std::map<std::size_t, int> drops;
    std::int64_t tasks_done = 0;
    double weight_done = 0;
    double weight = 0;
    double grey_share = 0;
    std::optional<std::string> failure;

    Worker& WorkerOf(const std::string& token);
    std::size_t TaskOf(const std::string& token);
    void Finish(const std::string& token);
  };

  mutable std::mutex mutex_;  // guards state_
  State state_;
};

}  // namespace hack
