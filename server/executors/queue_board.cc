#include "server/executors/queue_board.h"

#include <numeric>

#include "proto/wire/digest.h"

namespace hack {

std::string QueueBoard::Enrol() {
  const auto lock = Lock();
  return enrolled_.try_emplace(RandomToken()).first->first;
}

int QueueBoard::Dismiss(const std::string& token) {
  const auto lock = Lock();
  const TaskList tasks = TasksOf(token);
  enrolled_.erase(token);
  if (tasks.empty()) return 0;
  waiting_.push_front(tasks.front());
  return Drop(tasks.front());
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

void QueueBoard::Refill(TaskList& tasks) {
  if (waiting_.empty()) return;
  tasks.push_back(waiting_.front());
  waiting_.pop_front();
}

}  // namespace hack
