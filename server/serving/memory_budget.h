#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace hack {

// Bytes that all calls share. Claims are granted in order of arrival. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t total) : total_(total), free_(total) {}

  std::uint64_t total() const { return total_; }

  // Waits for its bytes, and holds them while it lives. One larger than the whole budget runs alone.
  class Claim {
   public:
    Claim(MemoryBudget& budget, std::uint64_t bytes);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    MemoryBudget& budget_;
    std::uint64_t bytes_;
  };

 private:
  const std::uint64_t total_;
  std::mutex mutex_;  // guards the three below
  std::uint64_t free_;
  std::uint64_t arrived_ = 0;
  std::uint64_t granted_ = 0;
  std::condition_variable changed_;
};

}  // namespace hack
