#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

namespace hack {

// Does single jobs in batches, with no timer and no thread of its own. A caller starts at once if fewer than
// `at_once` batches are running; those that arrive meanwhile make up the next one. Thread-safe.
template <typename Job>
class Combiner {
 public:
  using Work = std::function<void(std::span<Job* const>)>;

  Combiner(int at_once, std::size_t batch_size, Work work)
      : batch_size_(batch_size), work_(std::move(work)), free_(at_once) {}

  // Returns when the job is done. If its batch throws, so does this.
  void Run(Job& job) {
    Caller self{&job};
    std::unique_lock lock(mutex_);
    if (free_ > 0) {
      --free_;
    } else {
      waiting_.push_back(&self);
      self.wake.wait(lock, [&] { return self.leads || self.is_done; });
    }
    if (!self.is_done) Lead(self, lock);
    if (self.failure) std::rethrow_exception(self.failure);
  }

 private:
  struct Caller {
    Job* job;
    std::condition_variable wake;
    bool leads = false;
    bool is_done = false;
    std::exception_ptr failure;
  };

  void Lead(Caller& self, std::unique_lock<std::mutex>& lock) {
    std::vector<Caller*> followers;
    std::vector<Job*> jobs{self.job};
    for (; !waiting_.empty() && jobs.size() < batch_size_; waiting_.pop_front())
      jobs.push_back(followers.emplace_back(waiting_.front())->job);
    lock.unlock();
    try {
      work_(jobs);
    } catch (...) {
      self.failure = std::current_exception();
    }
    lock.lock();
    if (waiting_.empty()) {
      ++free_;
    } else {
      waiting_.front()->leads = true;
      waiting_.front()->wake.notify_one();
      waiting_.pop_front();
    }
    for (Caller* const follower : followers) {
      follower->failure = self.failure;
      follower->is_done = true;
      follower->wake.notify_one();
    }
  }

  const std::size_t batch_size_;
  const Work work_;
  std::mutex mutex_;  // guards the two below, and every Caller
  int free_;
  std::deque<Caller*> waiting_;
};

}  // namespace hack
