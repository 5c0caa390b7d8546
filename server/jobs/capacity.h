#pragma once

#include <cstdint>

#include "core/device/device.h"
#include "server/jobs/allowance.h"

namespace hack {

// What jobs may use, and how it is shared among workers.
struct Capacity {
  Device device;
  Allowance allowance;
  int threads_per_class = 0;  // 0 to share the cores among the classes that run side by side

  // How many workers of this size fit side by side; at least one.
  int Workers(int threads, std::uint64_t bytes) const;

  // For a job with this many classes, whose largest needs this much memory.
  int ThreadsPerClass(std::size_t classes, std::uint64_t bytes) const;

  // A quarter of the memory is left to the daemon, for scoring.
  std::uint64_t WorkerMemory() const { return allowance.memory / 4 * 3; }
};

}  // namespace hack
