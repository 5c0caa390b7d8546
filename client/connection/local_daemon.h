#pragma once

#include <filesystem>
#include <memory>

#include "client/connection/channel.h"
#include "client/connection/descriptor.h"

namespace hack {

// The user's private daemon, which is started if it is not running, and stays while this object lives.
class LocalDaemon {
 public:
  // Throws Failure, with the daemon's own reason, if it cannot be started.
  LocalDaemon();
  ~LocalDaemon();

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  const std::filesystem::path& folder() const { return folder_; }

 private:
  class Hold;

  bool TryToHold();
  void Start();

  std::filesystem::path folder_;
  Descriptor open_folder_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Hold> hold_;
};

}  // namespace hack
