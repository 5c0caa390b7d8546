#pragma once

#include <memory>
#include <thread>

#include "server/worker/daemon_link.h"

namespace hack {

// Tells the daemon each second that this worker lives, but only while it computes or is excused. So one that
// is stuck falls silent, just as one that is stopped or cut off does.
class Heartbeat {
 public:
  explicit Heartbeat(std::unique_ptr<DaemonLink> link);

 private:
  std::jthread thread_;
};

// While one lives, the worker waits for something else that has its own limit of time.
class Excuse {
 public:
  Excuse();
  Excuse(const Excuse&) = delete;
  Excuse& operator=(const Excuse&) = delete;
  ~Excuse();

  // Sets the thread's excuse aside for as long as it lives.
  class Lapse {
   public:
    Lapse();
    Lapse(const Lapse&) = delete;
    Lapse& operator=(const Lapse&) = delete;
    ~Lapse();
  };
};

}  // namespace hack
