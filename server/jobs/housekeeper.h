#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "server/store/expiry.h"
#include "server/store/store.h"

namespace hack {

// On a thread of its own, expires old versions and removes what ended jobs have left. It does so at its
// start, when it is woken, and every hour. Thread-safe.
class Housekeeper {
 public:
  Housekeeper(Store& store, const Retention& retention, std::function<void()> tidy_workers)
      : store_(store), retention_(retention), tidy_workers_(std::move(tidy_workers)) {}

  void Start();
  void Stop() { thread_ = {}; }

  void Wake();
  // For a version that no job has made.
  void NoteNewVersion();
  bool Busy() const;

 private:
  void Serve(const std::stop_token& stop);

  Store& store_;
  const Retention retention_;
  const std::function<void()> tidy_workers_;
  mutable std::mutex mutex_;  // guards the two below
  bool is_wanted_ = true;
  bool is_working_ = false;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

}  // namespace hack
