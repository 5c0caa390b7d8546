#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace hack {

// Values that are slow to make, within a budget of bytes; the least recently used go first. Callers that
// want the same key wait for one making of it, and hold up no other key. Thread-safe.
template <typename Value>
class SharedCache {
 public:
  explicit SharedCache(std::uint64_t budget) : budget_(budget) {}

  // `make()` returns a shared_ptr to a value of about `bytes`. If it throws, the next caller tries again.
  std::shared_ptr<const Value> Get(std::int64_t key, std::uint64_t bytes, const auto& make) {
    const std::shared_ptr<Slot> slot = Reserve(key, bytes);
    const std::scoped_lock making(slot->mutex);
    if (!slot->value) slot->value = make();
    return slot->value;
  }

  void Forget(std::int64_t key) {
    const std::scoped_lock lock(mutex_);
    Erase(entries_.find(key));
  }

 private:
  struct Slot {
    std::mutex mutex;  // guards value
    std::shared_ptr<const Value> value;
  };

  struct Entry {
    std::shared_ptr<Slot> slot;
    std::uint64_t bytes = 0;
    std::uint64_t last_use = 0;
  };

  std::shared_ptr<Slot> Reserve(std::int64_t key, std::uint64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (!entries_.contains(key)) {
      while (!entries_.empty() && used_ + bytes > budget_) {
        Erase(
            std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
      }
      entries_[key] = {std::make_shared<Slot>(), bytes};
      used_ += bytes;
    }
    entries_[key].last_use = ++uses_;
    return entries_[key].slot;
  }

  void Erase(std::map<std::int64_t, Entry>::iterator entry) {
    if (entry == entries_.end()) return;
    used_ -= entry->second.bytes;
    entries_.erase(entry);
  }

  const std::uint64_t budget_;
  std::mutex mutex_;  // guards the three below
  std::map<std::int64_t, Entry> entries_;
  std::uint64_t used_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace hack
