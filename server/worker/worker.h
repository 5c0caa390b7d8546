#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "server/jobs/stage.h"

namespace hack {

struct WorkerOptions {
  std::string daemon_address;
  std::string device = "auto";
  std::uint64_t gpu_memory = 0;  // 0 for no limit

  // In a cluster.
  std::optional<int> index;  // in its batch
  int shares = 1;            // of each worker
  double patience_seconds = 0;
};

// `hackd worker`: takes tasks from the daemon until it is told that there are no more, and returns the exit
// status. A task that fails is reported to the daemon.
int RunWorker(const WorkerOptions& options, std::span<const Stage> stages);

}  // namespace hack
