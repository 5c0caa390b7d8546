#include "server/executors/share_board.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace hack {

void ShareBoard::AddBatch(const Digest& batch, const Shares& shares, int side_by_side) {
  const auto lock = Lock();
  std::vector<Worker>& workers = batches_[batch];
  workers.assign(shares.size() / side_by_side, Worker(side_by_side));
  for (std::size_t share = 0; share < shares.size(); ++share) {
    for (const std::string& key : shares[share]) {
      if (const std::optional<std::size_t> task = FindUnfinished(key); task && unassigned_.erase(*task) > 0)
        workers.at(share / side_by_side)[share % side_by_side].tasks.push_back(*task);
    }
  }
}

void ShareBoard::RemoveBatch(const Digest& batch) {
  const auto lock = Lock();
  for (Desk& desk : batches_.at(batch) | std::views::join) Clear(desk);
  batches_.erase(batch);
}

std::vector<Task> ShareBoard::Unassigned() const {
  const auto lock = Lock();
  std::vector<Task> tasks;
  tasks.reserve(unassigned_.size());
  for (const std::size_t task : unassigned_) tasks.push_back(TaskAt(task));
  return tasks;
}

std::size_t ShareBoard::UnassignedCount() const {
  const auto lock = Lock();
  return unassigned_.size();
}

std::vector<WorkerState> ShareBoard::StatesOf(const Digest& batch) const {
  const auto lock = Lock();
  std::vector<WorkerState> states;
  for (const Worker& worker : batches_.at(batch)) {
    WorkerState& state = states.emplace_back();
    for (const Desk& desk : worker) desk.AddTo(state);
  }
  return states;
}

void ShareBoard::AskToGiveWay(const Digest& batch, int worker) {
  const auto lock = Lock();
  for (Desk& desk : batches_.at(batch).at(worker)) {
    desk.gives_way = true;
    Shorten(desk, IsAtWork(desk) ? 1 : 0);
  }
}

void ShareBoard::TakeAllFrom(const Digest& batch, int worker) {
  const auto lock = Lock();
  for (Desk& desk : batches_.at(batch).at(worker)) Clear(desk);
}

void ShareBoard::Thin(double part) {
  const auto lock = Lock();
  for (Desk& desk : batches_ | std::views::values | std::views::join | std::views::join)
    Shorten(desk, std::max(1L, std::lround((1 - part) * static_cast<double>(desk.tasks.size()))));
}

void ShareBoard::NoteAbsence(const Digest& batch, int worker) {
  const auto lock = Lock();
  for (Desk& desk : batches_.at(batch).at(worker)) desk.gives_way ? Clear(desk) : Halt(desk);
}

int ShareBoard::NoteDeath(const Digest& batch, int worker) {
  const auto lock = Lock();
  int drops = 0;
  for (const Desk& desk : batches_.at(batch).at(worker)) drops = std::max(drops, Drop(desk));
  return drops;
}

void ShareBoard::Shorten(Desk& desk, std::size_t length) {
  for (; desk.tasks.size() > length; desk.tasks.pop_back()) PutBack(desk.tasks.back());
}

void ShareBoard::Reset(std::size_t task_count) {
  batches_.clear();
  unassigned_.clear();
  for (std::size_t task = 0; task < task_count; ++task) unassigned_.insert(unassigned_.end(), task);
}

TaskBoard::Desk& ShareBoard::DeskOf(const std::string& token) {
  const std::size_t slash = token.find('/');
  const auto batch = batches_.find(Sha256(token.substr(0, slash)));
  std::size_t share = 0;
  if (batch == batches_.end() || !absl::SimpleAtoi(token.substr(slash + 1), &share)) throw UnknownToken();
  std::vector<Worker>& workers = batch->second;
  const std::size_t side_by_side = workers.front().size();
  if (share / side_by_side >= workers.size()) throw UnknownToken();
  return workers[share / side_by_side][share % side_by_side];
}

}  // namespace hack
