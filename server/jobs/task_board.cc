#include "server/jobs/task_board.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/errors/error.h"

namespace hack {

TaskBoard::Worker& TaskBoard::State::WorkerOf(const std::string& token) {
  if (const auto found = enrolled.find(token); found != enrolled.end()) return found->second;
  const std::size_t slash = token.find('/');
  std::size_t share = 0;
  if (Sha256(token.substr(0, slash)) != secret_hash || !absl::SimpleAtoi(token.substr(slash + 1), &share) ||
      share >= shares.size())
    throw Error(ErrorCode::kDenied, "this worker's job is no longer running");
  has_been_called = true;
  return shares[share];
}

std::size_t TaskBoard::State::TaskOf(const Claim& claim) {
  const std::deque<std::size_t>& own = WorkerOf(claim.token).tasks;
  if (own.empty() || stage.tasks[own.front()].key != claim.task)
    throw Error(ErrorCode::kNotFound, "this worker does not hold that task");
  return own.front();
}

void TaskBoard::State::Finish(const Claim& claim) {
  weight_done += stage.tasks[TaskOf(claim)].weight;
  unfinished.erase(claim.task);
  Worker& worker = WorkerOf(claim.token);
  worker.tasks.pop_front();
  worker.fraction = 0;
}

void TaskBoard::Open(Stage stage) {
  const std::scoped_lock lock(mutex_);
  state_ = {.stage = std::move(stage)};
  for (const Task& task : state_.stage.tasks) {
    state_.unfinished[task.key] = state_.waiting.size();
    state_.waiting.push_back(state_.waiting.size());
    state_.weight += task.weight;
  }
}

void TaskBoard::Announce(std::int64_t job_id, const std::string& name, double fraction) {
  const std::scoped_lock lock(mutex_);
  state_ = {.stage = {.job_id = job_id, .name = name}, .weight_done = fraction, .weight = 1};
}

void TaskBoard::DismissAll() {
  const std::scoped_lock lock(mutex_);
  state_.enrolled.clear();
  state_.secret_hash.reset();
  state_.why_waiting.clear();
}

void TaskBoard::RequireNoFailure() const {
  const std::scoped_lock lock(mutex_);
  if (state_.failure) throw Error(ErrorCode::kConflict, *state_.failure);
}

double TaskBoard::GreyShare() const {
  const std::scoped_lock lock(mutex_);
  return state_.grey_share;
}

std::string TaskBoard::Enrol() {
  const std::scoped_lock lock(mutex_);
  return state_.enrolled.try_emplace(RandomToken()).first->first;
}

int TaskBoard::Dismiss(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  const std::deque<std::size_t> tasks = state_.WorkerOf(token).tasks;
  state_.enrolled.erase(token);
  if (tasks.empty()) return 0;
  state_.waiting.push_front(tasks.front());
  return ++state_.drops[tasks.front()];
}

std::size_t TaskBoard::Waiting() const {
  const std::scoped_lock lock(mutex_);
  return state_.waiting.size();
}

void TaskBoard::Assign(const Digest& secret_hash, const Shares& shares) {
  const std::scoped_lock lock(mutex_);
  state_.secret_hash = secret_hash;
  state_.has_been_called = false;
  state_.waiting.clear();
  state_.shares.assign(shares.size(), {});
  for (std::size_t share = 0; share < shares.size(); ++share) {
    for (const std::string& key : shares[share]) {
      const auto found = state_.unfinished.find(key);
      if (found != state_.unfinished.end()) state_.shares[share].tasks.push_back(found->second);
    }
  }
}

bool TaskBoard::HasWork(std::size_t first_share, std::size_t count) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(state_.shares | std::views::drop(first_share) | std::views::take(count),
                             [](const Worker& worker) { return !worker.tasks.empty(); });
}

int TaskBoard::NoteDeath(std::size_t first_share, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  int drops = 0;
  for (const Worker& worker : state_.shares | std::views::drop(first_share) | std::views::take(count)) {
    if (!worker.tasks.empty()) drops = std::max(drops, ++state_.drops[worker.tasks.front()]);
  }
  return drops;
}

void TaskBoard::NoteWaiting(std::string reason) {
  const std::scoped_lock lock(mutex_);
  state_.why_waiting = std::move(reason);
}

bool TaskBoard::HasBeenCalled() const {
  const std::scoped_lock lock(mutex_);
  return state_.has_been_called;
}

std::vector<Task> TaskBoard::Unfinished() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Task> tasks;
  std::ranges::copy_if(state_.stage.tasks, std::back_inserter(tasks),
                       [this](const Task& task) { return state_.unfinished.contains(task.key); });
  return tasks;
}

bool TaskBoard::IsDone() const {
  const std::scoped_lock lock(mutex_);
  return state_.unfinished.empty();
}

Progress TaskBoard::ProgressOf(std::int64_t job_id) const {
  const std::scoped_lock lock(mutex_);
  if (state_.stage.job_id != job_id) return {};
  const std::vector<Task>& tasks = state_.stage.tasks;
  double done = state_.weight_done;
  const auto add = [&](const Worker& worker) {
    if (!worker.tasks.empty()) done += worker.fraction * tasks[worker.tasks.front()].weight;
  };
  for (const auto& [token, worker] : state_.enrolled) add(worker);
  for (const Worker& worker : state_.shares) add(worker);
  return {state_.stage.name, state_.weight > 0 ? done / state_.weight : 1,
          std::ssize(tasks) - std::ssize(state_.unfinished), std::ssize(tasks), state_.why_waiting};
}

std::optional<Lease> TaskBoard::Take(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  Worker& worker = state_.WorkerOf(token);
  if (worker.tasks.empty()) {
    if (state_.waiting.empty()) return std::nullopt;
    worker.tasks.push_back(state_.waiting.front());
    state_.waiting.pop_front();
  }
  return Lease{state_.stage.job_id, state_.stage.tasks[worker.tasks.front()], state_.stage.threads};
}

Lease TaskBoard::Held(const Claim& claim) {
  const std::scoped_lock lock(mutex_);
  return {state_.stage.job_id, state_.stage.tasks[state_.TaskOf(claim)], state_.stage.threads};
}

void TaskBoard::Report(const Claim& claim, double fraction) {
  const std::scoped_lock lock(mutex_);
  state_.TaskOf(claim);
  state_.WorkerOf(claim.token).fraction = std::clamp(fraction, 0.0, 1.0);
}

void TaskBoard::NoteCheckpoint(const Claim& claim) {
  const std::scoped_lock lock(mutex_);
  state_.drops.erase(state_.TaskOf(claim));
}

void TaskBoard::Finish(const Claim& claim) {
  const std::scoped_lock lock(mutex_);
  state_.Finish(claim);
}

void TaskBoard::FinishSurvey(const Claim& claim, double grey_share) {
  const std::scoped_lock lock(mutex_);
  state_.Finish(claim);
  state_.grey_share = grey_share;
}

void TaskBoard::Fail(const Claim& claim, const std::string& error) {
  const std::scoped_lock lock(mutex_);
  state_.TaskOf(claim);
  state_.WorkerOf(claim.token) = {};
  if (!state_.failure) state_.failure = error;
}

}  // namespace hack
