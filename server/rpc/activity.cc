#include "server/rpc/activity.h"

namespace hack {

void Activity::CallBegan() {
  const std::scoped_lock lock(mutex_);
  ++calls_;
}

void Activity::CallEnded() {
  const std::scoped_lock lock(mutex_);
  --calls_;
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
  stopped_.notify_all();
}

bool Activity::stopping() const {
  const std::scoped_lock lock(mutex_);
  return stopping_;
}

bool Activity::Pause(std::chrono::milliseconds duration) {
  std::unique_lock lock(mutex_);
  return !stopped_.wait_for(lock, duration, [this] { return stopping_; });
}

}  // namespace hack
