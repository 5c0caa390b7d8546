#include "server/executors/queue_board.h"

#include <numeric>

#include "proto/wire/digest.h"

namespace hack {

std::string QueueBoard::Enrol() {
  const auto lock = Lock();
  return enrolled_.try_emplace(RandomToken()).first->first;
}

int QueueBoard::Dismiss(const std::string& token, bool may_be_to_blame) {
  const auto lock = Lock();
  const TaskList tasks = TasksOf(token);
  enrolled_.erase(token);
  resting_.erase(token);
  if (tasks.empty()) return 0;
  waiting_.push_front(tasks.front());
  return may_be_to_blame ? Drop(tasks.front()) : 0;
}

void QueueBoard::SetResting(const std::string& token, bool rests) {
  const auto lock = Lock();
  resting_.erase(token);
  if (rests) resting_.insert(token);
}

std::size_t QueueBoard::Waiting() const {
  const auto lock = Lock();
  return waiting_.size();
}

void QueueBoard::Reset(std::size_t task_count) {
  for (auto& [token, tasks] : enrolled_) tasks.clear();
  waiting_.resize(task_count);
  std::iota(waiting_.begin(), waiting_.end(), 0);
}

TaskBoard::TaskList& QueueBoard::TasksOf(const std::string& token) {
  const auto found = enrolled_.find(token);
  if (found == enrolled_.end()) throw UnknownToken();
  return found->second;
}

void QueueBoard::Refill(const std::string& token, TaskList& tasks) {
  if (waiting_.empty() || resting_.contains(token)) return;
  tasks.push_back(waiting_.front());
  waiting_.pop_front();
}

}  // namespace hack
