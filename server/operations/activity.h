#pragma once

#include <absl/cleanup/cleanup.h>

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

  // Runs `read`, during which a call only waits for its client, and need not be waited for.
  bool Resting(const auto& read) {
    CountResting(1);
    const absl::Cleanup wake = [this] { CountResting(-1); };
    return read();
  }

  // Returns when the calls have ended or are resting, or at the deadline.
  void WaitForCalls(std::chrono::steady_clock::time_point deadline);

  // Sleeps, as a stream does between messages. Returns false, at once, if the daemon is stopping.
  bool Pause(std::chrono::milliseconds duration);

 private:
  void CountResting(int change);

  mutable std::mutex mutex_;  // guards the four below
  int calls_ = 0;
  int resting_ = 0;
  bool stopping_ = false;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  std::condition_variable changed_;  // told only from when it is stopping
};

}  // namespace hack
