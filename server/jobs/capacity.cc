#include "server/jobs/capacity.h"

#include <algorithm>

namespace hack {
namespace {

constexpr int kMostUsefulThreads = 8;  // the networks are small
// Each worker has a CUDA context of its own, which costs memory on the host and on the GPU.
constexpr std::uint64_t kCudaBytes = std::uint64_t{1} << 30;
constexpr int kMostCudaWorkers = 4;

}  // namespace

int Capacity::Workers(int threads, std::uint64_t bytes) const {
  const std::uint64_t by_memory = WorkerMemory() / (bytes + (device.cuda ? kCudaBytes : 0));
  const int by_cores = allowance.cores / threads;
  const std::uint64_t most = device.cuda ? std::min(by_cores, kMostCudaWorkers) : by_cores;
  return std::max(1, static_cast<int>(std::min(by_memory, most)));
}

int Capacity::ThreadsPerClass(std::size_t classes, std::uint64_t bytes) const {
  if (threads_per_class > 0) return threads_per_class;
  const auto side_by_side = static_cast<int>(std::min<std::size_t>(classes, Workers(1, bytes)));
  return std::clamp(allowance.cores / side_by_side, 1, kMostUsefulThreads);
}

}  // namespace hack
