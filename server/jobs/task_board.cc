#include "server/jobs/task_board.h"

#include <algorithm>
#include <utility>

namespace hack {

void TaskBoard::Open(Workload workload) {
  const auto lock = Lock();
  state_ = {.workload = std::make_shared<const Workload>(std::move(workload))};
  const std::vector<Task>& tasks = state_.workload->tasks;
  for (std::size_t task = 0; task < tasks.size(); ++task) {
    state_.unfinished[tasks[task].key] = task;
    state_.weight += tasks[task].weight;
  }
  Reset(tasks.size());
}

void TaskBoard::Announce(std::int64_t job_id, const std::string& name, double fraction) {
  const auto lock = Lock();
  state_ = {.workload = std::make_shared<const Workload>(Workload{.job_id = job_id, .stage = name}),
            .weight_done = fraction,
            .weight = 1};
  Reset(0);
}

void TaskBoard::Close() {
  const auto lock = Lock();
  Reset(0);
  state_.why_waiting.clear();
}

void TaskBoard::NoteWaiting(std::string reason) {
  const auto lock = Lock();
  state_.why_waiting = std::move(reason);
}

void TaskBoard::RequireNoFailure() const {
  const auto lock = Lock();
  if (state_.failure) throw Error(ErrorCode::kConflict, *state_.failure);
}

std::vector<Task> TaskBoard::Unfinished() const {
  const auto lock = Lock();
  std::vector<Task> tasks;
  std::ranges::copy_if(state_.workload->tasks, std::back_inserter(tasks),
                       [this](const Task& task) { return state_.unfinished.contains(task.key); });
  return tasks;
}

bool TaskBoard::IsDone() const {
  const auto lock = Lock();
  return state_.unfinished.empty();
}

Progress TaskBoard::ProgressOf(std::int64_t job_id) const {
  const auto lock = Lock();
  if (state_.workload->job_id != job_id) return {};
  const std::vector<Task>& tasks = state_.workload->tasks;
  double done = state_.weight_done;
  for (const auto& [task, fraction] : state_.fractions) done += fraction * tasks[task].weight;
  return {state_.workload->stage, state_.weight > 0 ? done / state_.weight : 1,
          std::ssize(tasks) - std::ssize(state_.unfinished), std::ssize(tasks), state_.why_waiting};
}

std::optional<Lease> TaskBoard::Take(const std::string& token) {
  const auto lock = Lock();
  TaskList& own = TasksOf(token);
  if (own.empty()) Refill(token, own);
  if (own.empty()) return std::nullopt;
  return Lease{state_.workload, state_.workload->tasks[own.front()]};
}

std::string TaskBoard::StageName() const {
  const auto lock = Lock();
  return state_.workload->stage;
}

Lease TaskBoard::Held(const Claim& claim) {
  const auto lock = Lock();
  return {state_.workload, state_.workload->tasks[TaskOf(claim)]};
}

void TaskBoard::Report(const Claim& claim, double fraction) {
  const auto lock = Lock();
  state_.fractions[TaskOf(claim)] = std::clamp(fraction, 0.0, 1.0);
}

void TaskBoard::NoteCheckpoint(const Claim& claim) {
  const auto lock = Lock();
  state_.drops.erase(TaskOf(claim));
}

void TaskBoard::Finish(const Claim& claim) {
  const auto lock = Lock();
  const std::size_t task = TaskOf(claim);
  state_.weight_done += state_.workload->tasks[task].weight;
  state_.unfinished.erase(claim.task);
  state_.fractions.erase(task);
  TasksOf(claim.token).pop_front();
}

void TaskBoard::Fail(const Claim& claim, const std::string& error) {
  const auto lock = Lock();
  state_.fractions.erase(TaskOf(claim));
  TasksOf(claim.token).clear();
  if (!state_.failure) state_.failure = error;
}

std::optional<std::size_t> TaskBoard::FindUnfinished(const std::string& key) const {
  const auto found = state_.unfinished.find(key);
  return found == state_.unfinished.end() ? std::nullopt : std::optional(found->second);
}

int TaskBoard::Drop(std::size_t task) {
  state_.fractions.erase(task);
  return ++state_.drops[task];
}

std::size_t TaskBoard::TaskOf(const Claim& claim) {
  const TaskList& own = TasksOf(claim.token);
  if (own.empty() || state_.workload->tasks[own.front()].key != claim.task)
    throw Error(ErrorCode::kNotFound, "this worker does not hold that task");
  return own.front();
}

}  // namespace hack
