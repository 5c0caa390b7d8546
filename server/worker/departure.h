#pragma once

// SIGTERM ends a worker: at once, unless a class is training, which gets to checkpoint first.

namespace hack {

void HandleDeparture();

// While one lives, SIGTERM only sets Wanted(). The last one to go then ends the process.
class DelayedDeparture {
 public:
  DelayedDeparture();
  DelayedDeparture(const DelayedDeparture&) = delete;
  DelayedDeparture& operator=(const DelayedDeparture&) = delete;
  ~DelayedDeparture();

  static bool Wanted();
};

}  // namespace hack
