#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace hack {

// The calls in flight, and whether the daemon is stopping. Thread-safe.
class Activity {
 public:
  void CallBegan();
  void CallEnded();

  // Counts work other than calls against the idle time.
  void Touch();

  // Stops if nothing has happened for this long. A call that begins later finds stopping() true.
  void StopIfIdleFor(std::chrono::duration<double> idle);
  void Stop();
  bool stopping() const;

  // Sleeps, as a stream does between messages. Returns false, at once, if the daemon is stopping.
  bool Pause(std::chrono::milliseconds duration);

 private:
  mutable std::mutex mutex_;  // guards the three below
  int calls_ = 0;
  bool stopping_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::condition_variable stopped_;
};

}  // namespace hack
