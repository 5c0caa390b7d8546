#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "server/jobs/capacity.h"

namespace hack {

// `hackd worker` as a child of this process. Destroying it kills it.
class WorkerProcess {
 public:
  // It has a token for each of the seat's tasks. They go in the environment, which other users cannot read,
  // and not on the command line.
  WorkerProcess(const std::vector<std::string>& flags, const Seat& seat, std::vector<std::string> tokens);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // It checkpoints first, if it is training.
  void AskToLeave() const;

  // Nothing while it runs. Then, once, why it ended: empty for a clean exit.
  std::optional<std::string> Poll();

  const std::vector<std::string>& tokens() const { return tokens_; }

 private:
  std::vector<std::string> tokens_;
  pid_t pid_ = 0;
};

}  // namespace hack
