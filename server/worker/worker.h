#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hack {

struct WorkerOptions {
  std::string daemon_address;
  std::vector<std::string> tokens;  // a thread takes tasks with each
  std::string device = "auto";
  std::uint64_t gpu_memory = 0;  // 0 for no limit
};

// `hackd worker`: takes tasks from the daemon until it has none left. A task that fails is reported to the
// daemon; this throws only if the daemon cannot be told.
void RunWorker(const WorkerOptions& options);

}  // namespace hack
