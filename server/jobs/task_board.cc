#include "server/jobs/task_board.h"

#include <algorithm>
#include <utility>

#include "core/errors/error.h"
#include "proto/wire/digest.h"

namespace hack {

TaskBoard::Worker& TaskBoard::State::WorkerOf(const std::string& token) {
  const auto found = workers.find(token);
  if (found == workers.end()) throw Error(ErrorKind::kDenied, "this worker's job is no longer running");
  return found->second;
}

std::size_t TaskBoard::State::TaskOf(const std::string& token) {
  const std::optional<std::size_t> task = WorkerOf(token).task;
  if (!task) throw Error(ErrorKind::kConflict, "this worker holds no task");
  return *task;
}

void TaskBoard::State::Finish(const std::string& token) {
  weight_done += stage.tasks[TaskOf(token)].weight;
  ++tasks_done;
  WorkerOf(token) = {};
}

void TaskBoard::Open(Stage stage) {
  const std::scoped_lock lock(mutex_);
  state_ = {.stage = std::move(stage)};
  for (const Task& task : state_.stage.tasks) {
    state_.waiting.push_back(state_.waiting.size());
    state_.weight += task.weight;
  }
}

void TaskBoard::Announce(std::int64_t job_id, const std::string& name, double fraction) {
  const std::scoped_lock lock(mutex_);
  state_ = {.stage = {.job_id = job_id, .name = name}, .weight_done = fraction, .weight = 1};
}

std::string TaskBoard::Enrol() {
  const std::scoped_lock lock(mutex_);
  return state_.workers.try_emplace(RandomToken()).first->first;
}

int TaskBoard::Dismiss(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  const std::optional<std::size_t> task = state_.WorkerOf(token).task;
  state_.workers.erase(token);
  if (!task) return 0;
  state_.waiting.push_front(*task);
  return ++state_.drops[*task];
}

void TaskBoard::DismissAll() {
  const std::scoped_lock lock(mutex_);
  state_.workers.clear();
}

std::size_t TaskBoard::Waiting() const {
  const std::scoped_lock lock(mutex_);
  return state_.waiting.size();
}

std::optional<std::string> TaskBoard::Failure() const {
  const std::scoped_lock lock(mutex_);
  return state_.failure;
}

double TaskBoard::GreyShare() const {
  const std::scoped_lock lock(mutex_);
  return state_.grey_share;
}

Progress TaskBoard::ProgressOf(std::int64_t job_id) const {
  const std::scoped_lock lock(mutex_);
  if (state_.stage.job_id != job_id) return {};
  double done = state_.weight_done;
  for (const auto& [token, worker] : state_.workers) {
    if (worker.task) done += worker.fraction * state_.stage.tasks[*worker.task].weight;
  }
  return {state_.stage.name, state_.weight > 0 ? done / state_.weight : 1, state_.tasks_done,
          std::ssize(state_.stage.tasks)};
}

std::optional<Lease> TaskBoard::Take(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  Worker& worker = state_.WorkerOf(token);
  if (!worker.task) {
    if (state_.waiting.empty()) return std::nullopt;
    worker.task = state_.waiting.front();
    state_.waiting.pop_front();
  }
  return Lease{state_.stage.job_id, state_.stage.tasks[state_.TaskOf(token)], state_.stage.threads};
}

Lease TaskBoard::Held(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  return {state_.stage.job_id, state_.stage.tasks[state_.TaskOf(token)], state_.stage.threads};
}

void TaskBoard::Report(const std::string& token, double fraction) {
  const std::scoped_lock lock(mutex_);
  state_.WorkerOf(token).fraction = std::clamp(fraction, 0.0, 1.0);
}

void TaskBoard::NoteCheckpoint(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  state_.drops.erase(state_.TaskOf(token));
}

void TaskBoard::Finish(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  state_.Finish(token);
}

void TaskBoard::FinishSurvey(const std::string& token, double grey_share) {
  const std::scoped_lock lock(mutex_);
  state_.Finish(token);
  state_.grey_share = grey_share;
}

void TaskBoard::Fail(const std::string& token, const std::string& error) {
  const std::scoped_lock lock(mutex_);
  state_.WorkerOf(token) = {};
  if (!state_.failure) state_.failure = error;
}

}  // namespace hack
