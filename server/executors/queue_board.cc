#include "server/executors/queue_board.h"

#include <numeric>

namespace hack {

std::string QueueBoard::Enrol(std::int64_t job_id) {
  const auto lock = Lock();
  return enrolled_.try_emplace(NewWorkerToken(job_id)).first->first;
}

int QueueBoard::Dismiss(const std::string& token, bool may_be_to_blame) {
  const auto lock = Lock();
  Desk& desk = DeskOf(token);
  const int drops = may_be_to_blame ? Drop(desk) : 0;
  Clear(desk);
  enrolled_.erase(token);
  return drops;
}

void QueueBoard::SetResting(const std::string& token, bool rests) {
  const auto lock = Lock();
  DeskOf(token).gives_way = rests;
}

WorkerState QueueBoard::StateOf(std::span<const std::string> tokens) const {
  const auto lock = Lock();
  WorkerState state;
  for (const std::string& token : tokens) enrolled_.at(token).AddTo(state);
  return state;
}

std::size_t QueueBoard::Waiting() const {
  const auto lock = Lock();
  return waiting_.size();
}

void QueueBoard::Reset(std::size_t task_count) {
  for (auto& [token, desk] : enrolled_) desk.tasks.clear();
  waiting_.resize(task_count);
  std::iota(waiting_.begin(), waiting_.end(), 0);
}

TaskBoard::Desk& QueueBoard::DeskOf(const std::string& token) {
  const auto found = enrolled_.find(token);
  if (found == enrolled_.end()) throw UnknownToken();
  return found->second;
}

void QueueBoard::Refill(Desk& desk) {
  if (waiting_.empty()) return;
  desk.tasks.push_back(waiting_.front());
  waiting_.pop_front();
}

}  // namespace hack
