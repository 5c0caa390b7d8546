#include "server/http/relay.h"

namespace hack::http {

Relay::Relay(std::function<void(const Sink&)> produce)
    : producer_([this, produce = std::move(produce)] {
        produce([this](std::string_view bytes) { return Put(bytes); });
        const std::scoped_lock lock(mutex_);
        has_ended_ = true;
        changed_.notify_all();
      }) {}

Relay::~Relay() {
  {
    const std::scoped_lock lock(mutex_);
    is_abandoned_ = true;
    changed_.notify_all();
  }
  producer_.join();
}

bool Relay::Put(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !piece_ || is_abandoned_; });
  if (is_abandoned_) return false;
  piece_ = bytes;
  changed_.notify_all();
  return true;
}

std::optional<std::string> Relay::Next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return piece_ || has_ended_; });
  changed_.notify_all();
  return std::exchange(piece_, std::nullopt);
}

}  // namespace hack::http
