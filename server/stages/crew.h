#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hack {

// Fixed threads behind a bounded queue. A crew of one is the caller itself. It is for one caller.
class Crew {
 public:
  explicit Crew(int threads);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  // Drops the chores that have not begun, and waits for the others.
  ~Crew() = default;

  // Waits while the queue is full. This and Finish() throw what the first chore to fail has thrown.
  void Run(std::function<void()> chore);
  void Finish();

 private:
  void Serve(const std::stop_token& stop);

  std::mutex mutex_;  // guards the three below
  std::deque<std::function<void()>> waiting_;
  std::size_t unfinished_ = 0;
  std::exception_ptr failure_;
  std::condition_variable_any has_chore_;
  std::condition_variable has_finished_;
  std::vector<std::jthread> threads_;
};

}  // namespace hack
