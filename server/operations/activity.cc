#include "server/operations/activity.h"

namespace hack {

void Activity::CallBegan() {
  const std::scoped_lock lock(mutex_);
  ++calls_;
}

void Activity::CallEnded() {
  const std::scoped_lock lock(mutex_);
  --calls_;
  if (stopping_) changed_.notify_all();
  last_ = std::chrono::steady_clock::now();
}

void Activity::Touch() {
  const std::scoped_lock lock(mutex_);
  last_ = std::chrono::steady_clock::now();
}

void Activity::StopIfIdleFor(std::chrono::duration<double> idle) {
  const std::scoped_lock lock(mutex_);
  if (calls_ == 0 && std::chrono::steady_clock::now() - last_ >= idle) stopping_ = true;
}

void Activity::Stop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool Activity::stopping() const {
  const std::scoped_lock lock(mutex_);
  return stopping_;
}

void Activity::CountResting(int change) {
  const std::scoped_lock lock(mutex_);
  resting_ += change;
  if (stopping_) changed_.notify_all();
}

void Activity::WaitForCalls(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return calls_ == resting_; });
}

bool Activity::Pause(std::chrono::milliseconds duration) {
  std::unique_lock lock(mutex_);
  return !changed_.wait_for(lock, duration, [this] { return stopping_; });
}

}  // namespace hack
