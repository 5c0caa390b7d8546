#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace hack {

// `hackd worker` as a child of this process. Destroying it kills it.
class WorkerProcess {
 public:
  // The token goes in the environment, which other users cannot read, and not on the command line.
  WorkerProcess(const std::string& daemon_address, const std::string& token);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Nothing while it runs. Then, once, why it ended: empty for a clean exit.
  std::optional<std::string> Poll();

 private:
  pid_t pid_ = 0;
};

}  // namespace hack
