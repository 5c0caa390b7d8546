#pragma once

#include <exception>

// SIGTERM ends a worker: at once, unless a class is training, which gets to checkpoint first.

namespace hack {

void HandleSigterm();

// While one lives, SIGTERM only sets IsRequested(). The last one to go then ends the process.
class DeferredExit {
 public:
  DeferredExit();
  DeferredExit(const DeferredExit&) = delete;
  DeferredExit& operator=(const DeferredExit&) = delete;
  ~DeferredExit();

  static bool IsRequested();
};

// Unwinds a thread that has checkpointed in order to leave.
class ReadyToExit : public std::exception {};

}  // namespace hack
