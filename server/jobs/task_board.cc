#include "server/jobs/task_board.h"

#include <algorithm>
#include <utility>

#include "proto/wire/digest.h"

namespace hack {

std::string NewWorkerToken(std::int64_t job_id) { return std::to_string(job_id) + "_" + RandomToken(); }

std::int64_t JobOfWorkerToken(std::string_view token) {
  return ParsePositive(token.substr(0, token.find('_'))).value_or(0);
}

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

std::size_t TaskBoard::UnfinishedCount() const {
  const auto lock = Lock();
  return state_.unfinished.size();
}

bool TaskBoard::IsHeldUp() const {
  const auto lock = Lock();
  return !state_.unfinished.empty() && state_.fractions.empty();
}

bool TaskBoard::TakeHeadway() {
  const auto lock = Lock();
  return std::exchange(has_headway_, false);
}

Progress TaskBoard::Shown() const {
  const auto lock = Lock();
  if (state_.workload->stage.empty()) return {};
  const std::vector<Task>& tasks = state_.workload->tasks;
  double done = state_.weight_done;
  std::map<std::size_t, double> fractions = state_.saved;
  for (const auto& [task, fraction] : state_.fractions) fractions[task] = std::max(fractions[task], fraction);
  for (const auto& [task, fraction] : fractions) done += fraction * tasks[task].weight;
  return {state_.workload->stage, state_.weight > 0 ? done / state_.weight : 1,
          std::ssize(tasks) - std::ssize(state_.unfinished), std::ssize(tasks), state_.why_waiting};
}

std::optional<Lease> TaskBoard::Take(const std::string& token) {
  const auto lock = Lock();
  Desk& desk = DeskOf(token);
  if (desk.gives_way) {
    Clear(desk);
  } else if (desk.tasks.empty()) {
    Refill(desk);
  }
  if (desk.tasks.empty()) return std::nullopt;
  ++desk.calls;
  state_.fractions.try_emplace(desk.tasks.front());
  return Lease{state_.workload, TaskAt(desk.tasks.front())};
}

void TaskBoard::Hear(const std::string& token) {
  const auto lock = Lock();
  Caller(token);
}

std::string TaskBoard::StageName() const {
  const auto lock = Lock();
  return state_.workload->stage;
}

Lease TaskBoard::Held(const Claim& claim) {
  const auto lock = Lock();
  return {state_.workload, TaskAt(Holder(claim).tasks.front())};
}

bool TaskBoard::Report(const Claim& claim, double fraction) {
  const auto lock = Lock();
  const Desk& desk = Holder(claim);
  state_.fractions[desk.tasks.front()] = std::clamp(fraction, 0.0, 1.0);
  return desk.gives_way;
}

void TaskBoard::NoteCheckpoint(const Claim& claim) {
  const auto lock = Lock();
  const std::size_t task = Holder(claim).tasks.front();
  state_.drops.erase(task);
  state_.saved[task] = state_.fractions[task];
  has_headway_ = true;
}

void TaskBoard::Finish(const Claim& claim, bool is_headway) {
  const auto lock = Lock();
  Desk& desk = Holder(claim);
  state_.weight_done += TaskAt(desk.tasks.front()).weight;
  state_.unfinished.erase(claim.task);
  state_.saved.erase(desk.tasks.front());
  Halt(desk);
  desk.tasks.pop_front();
  has_headway_ |= is_headway;
}

void TaskBoard::Fail(const Claim& claim, const std::string& error) {
  const auto lock = Lock();
  Desk& desk = Holder(claim);
  Halt(desk);
  desk.tasks.clear();
  if (!state_.failure) state_.failure = error;
}

std::optional<std::size_t> TaskBoard::FindUnfinished(const std::string& key) const {
  const auto found = state_.unfinished.find(key);
  return found == state_.unfinished.end() ? std::nullopt : std::optional(found->second);
}

bool TaskBoard::IsAtWork(const Desk& desk) const {
  return !desk.tasks.empty() && state_.fractions.contains(desk.tasks.front());
}

void TaskBoard::Halt(const Desk& desk) {
  if (!desk.tasks.empty()) state_.fractions.erase(desk.tasks.front());
}

void TaskBoard::Clear(Desk& desk) {
  Halt(desk);
  for (const std::size_t task : std::exchange(desk.tasks, {})) PutBack(task);
}

int TaskBoard::Drop(const Desk& desk) {
  Halt(desk);
  return desk.tasks.empty() ? 0 : ++state_.drops[desk.tasks.front()];
}

TaskBoard::Desk& TaskBoard::Caller(const std::string& token) {
  Desk& desk = DeskOf(token);
  ++desk.calls;
  return desk;
}

TaskBoard::Desk& TaskBoard::Holder(const Claim& claim) {
  Desk& desk = Caller(claim.token);
  if (desk.tasks.empty() || TaskAt(desk.tasks.front()).key != claim.task)
    throw Error(ErrorCode::kNotFound, "this worker does not hold that task");
  state_.fractions.try_emplace(desk.tasks.front());  // it may have taken it from the last daemon
  return desk;
}

}  // namespace hack
