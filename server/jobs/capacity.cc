#include "server/jobs/capacity.h"

#include <algorithm>

namespace hack {
namespace {

constexpr int kMostUsefulThreads = 8;                         // the networks are small
constexpr std::uint64_t kCudaBytes = std::uint64_t{1} << 30;  // of the host's memory, for a process's context

}  // namespace

int Capacity::Threads(std::uint64_t bytes) const {
  const std::uint64_t contexts = device().cuda ? std::min(devices.size() * kCudaBytes, WorkerMemory()) : 0;
  return static_cast<int>(std::clamp<std::uint64_t>((WorkerMemory() - contexts) / bytes, 1, resources.cores));
}

int Capacity::Workers(int threads, std::uint64_t bytes) const {
  const int most = std::min(Threads(bytes), resources.cores / threads);
  if (!device().cuda) return std::max(1, most);
  return std::clamp(most, 1, static_cast<int>(devices.size()) * tasks_per_worker);
}

std::vector<int> Capacity::Seats(int tasks) const {
  const int count = device().cuda ? std::min(tasks, static_cast<int>(devices.size()))
                                  : (tasks + tasks_per_worker - 1) / tasks_per_worker;
  std::vector<int> seats(count);
  for (int i = 0; i < count; ++i) seats[i] = tasks / count + (i < tasks % count ? 1 : 0);
  return seats;
}

Portion Capacity::Pool() const {
  return {resources.cores, WorkerMemory(), device().cuda ? static_cast<int>(devices.size()) : 0};
}

// A card's worker counts as no more than the card's part of the cores, so that no card idles for want of
// them.
Portion Capacity::PortionOf(const std::vector<int>& seats, int threads, std::uint64_t bytes) const {
  const Portion pool = Pool();
  const auto count = static_cast<int>(seats.size());
  const int cards = device().cuda ? 1 : 0;
  return {std::min(seats.front() * threads, pool.cores / std::max(count, pool.cards)),
          std::min(seats.front() * bytes + cards * kCudaBytes, pool.memory / count), cards};
}

int Capacity::ThreadsPerClass(std::size_t classes, std::uint64_t bytes) const {
  if (threads_per_class > 0) return threads_per_class;
  const auto side_by_side = static_cast<int>(std::min<std::size_t>(classes, Workers(1, bytes)));
  return std::clamp(resources.cores / side_by_side, 1, kMostUsefulThreads);
}

}  // namespace hack
