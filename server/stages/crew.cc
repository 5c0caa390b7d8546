#include "server/stages/crew.h"

#include <utility>

namespace hack {

Crew::Crew(int threads) {
  while (threads > 1 && std::ssize(threads_) < threads)
    threads_.emplace_back([this](const std::stop_token& stop) { Serve(stop); });
}

void Crew::Run(std::function<void()> chore) {
  if (threads_.empty()) return chore();
  std::unique_lock lock(mutex_);
  has_finished_.wait(lock, [&] { return unfinished_ < 2 * threads_.size(); });
  if (failure_) std::rethrow_exception(failure_);
  waiting_.push_back(std::move(chore));
  ++unfinished_;
  has_chore_.notify_one();
}

void Crew::Finish() {
  std::unique_lock lock(mutex_);
  has_finished_.wait(lock, [&] { return unfinished_ == 0; });
  if (failure_) std::rethrow_exception(failure_);
}

void Crew::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_chore_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const std::function<void()> chore = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      chore();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    --unfinished_;
    has_finished_.notify_one();
  }
}

}  // namespace hack
