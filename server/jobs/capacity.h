#pragma once

#include <cstdint>
#include <vector>

#include "core/device/device.h"
#include "server/jobs/fair_share.h"
#include "server/jobs/resources.h"

namespace hack {

// What jobs may use, and how it is shared among workers.
struct Capacity {
  std::vector<Device> devices = {Device()};  // the CPU, or some GPUs
  Resources resources;
  int threads_per_class = 0;  // 0 to share the cores among the classes that run side by side
  int tasks_per_worker = 1;
  std::uint64_t gpu_memory = 0;  // on each GPU
  bool scores_on_gpu = false;    // the first one

  const Device& device() const { return devices.front(); }

  // How many tasks of this size fit side by side; at least one.
  int Workers(int threads, std::uint64_t bytes) const;

  // How many threads that need this much each can work side by side, in any number of tasks; at least one.
  int Threads(std::uint64_t bytes) const;

  // The processes for that many tasks, as the number that each does side by side. Each GPU gets one, since
  // kernels overlap only within a process.
  std::vector<int> Seats(int tasks) const;

  // What all jobs share, and what each of these processes counts as. Together they always fit.
  Portion Pool() const;
  Portion PortionOf(const std::vector<int>& seats, int threads, std::uint64_t bytes) const;

  // For a job with this many classes, whose largest needs this much memory.
  int ThreadsPerClass(std::size_t classes, std::uint64_t bytes) const;

  // A quarter of the memory, and of the first GPU's, is left to the daemon, for scoring.
  std::uint64_t WorkerMemory() const { return resources.memory / 4 * 3; }
  std::uint64_t ScoringGpuMemory() const { return scores_on_gpu ? gpu_memory / 4 : 0; }
  std::uint64_t GpuMemoryOf(int card) const { return gpu_memory - (card == 0 ? ScoringGpuMemory() : 0); }
};

}  // namespace hack
