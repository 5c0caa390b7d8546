#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "client/connection/channel.h"
#include "client/connection/descriptor.h"

namespace hack {

// The user's private daemon, which is started if it is not running, and stays while this object lives.
class LocalDaemon {
 public:
  // Throws Failure, with the daemon's own reason, if it cannot be started.
  LocalDaemon();
  ~LocalDaemon();

  // Starts it again if it has gone. Thread-safe.
  void Revive();

  Route route() const;
  const std::filesystem::path& folder() const { return folder_; }

 private:
  class Hold;

  bool TryToHold();
  void Start();

  std::filesystem::path folder_;
  Descriptor open_folder_;
  std::mutex mutex_;  // guards hold_
  std::unique_ptr<Hold> hold_;
};

}  // namespace hack
