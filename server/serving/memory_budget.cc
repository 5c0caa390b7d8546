#include "server/serving/memory_budget.h"

#include <algorithm>

namespace hack {

MemoryBudget::Claim::Claim(MemoryBudget& budget, std::uint64_t bytes)
    : budget_(budget), bytes_(std::min(bytes, budget.total_)) {
  std::unique_lock lock(budget_.mutex_);
  const std::uint64_t turn = budget_.arrived_++;
  budget_.changed_.wait(lock, [&] { return budget_.granted_ == turn && budget_.free_ >= bytes_; });
  budget_.free_ -= bytes_;
  ++budget_.granted_;
  budget_.changed_.notify_all();
}

MemoryBudget::Claim::~Claim() {
  const std::scoped_lock lock(budget_.mutex_);
  budget_.free_ += bytes_;
  budget_.changed_.notify_all();
}

}  // namespace hack
