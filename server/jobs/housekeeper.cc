#include "server/jobs/housekeeper.h"

#include <spdlog/spdlog.h>

#include "proto/wire/text.h"

namespace hack {

void Housekeeper::Start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
}

void Housekeeper::Wake() {
  const std::scoped_lock lock(mutex_);
  is_wanted_ = true;
  wake_.notify_one();
}

void Housekeeper::NoteNewVersion() {
  if (retention_.IsSet()) Wake();
}

bool Housekeeper::Busy() const {
  const std::scoped_lock lock(mutex_);
  return is_wanted_ || is_working_;
}

void Housekeeper::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    is_wanted_ = false;
    is_working_ = true;
    lock.unlock();
    try {
      tidy_workers_();
      for (const std::string& name : Expire(store_, retention_, Now()))
        spdlog::info("{} has expired, and is deleted", Printable(name));
      store_.upkeep().Sweep();
    } catch (const std::exception& error) {
      spdlog::error("cannot tidy the store: {}", Printable(error.what()));
    }
    lock.lock();
    is_working_ = false;
    wake_.wait_for(lock, stop, std::chrono::hours(1), [this] { return is_wanted_; });
  }
}

}  // namespace hack
