#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace hack {

// What keeping a value takes. Values with the same `shared_key` hold one more part between them.
struct Cost {
  std::uint64_t bytes = 0;
  std::int64_t shared_key = 0;
  std::uint64_t shared_bytes = 0;
};

// Values that are slow to make, within a budget of bytes. The least recently used go first, but one that a
// caller still holds stays, and counts. Callers that want the same key wait for one making of it, and hold up
// no other key. Thread-safe.
template <typename Value>
class SharedCache {
 public:
  explicit SharedCache(std::uint64_t budget) : budget_(budget) {}

  // `make()` returns a shared_ptr to the value. If it throws, the next caller tries again. Get() goes past
  // the budget when nothing more can be dropped; GetWithinBudget() then returns null.
  std::shared_ptr<const Value> Get(std::int64_t key, const Cost& cost, const auto& make) {
    return Fill(Reserve(key, cost, UINT64_MAX), make);
  }
  std::shared_ptr<const Value> GetWithinBudget(std::int64_t key, const Cost& cost, const auto& make) {
    const std::shared_ptr<Slot> slot = Reserve(key, cost, budget_);
    return slot ? Fill(slot, make) : nullptr;
  }

  // Keeps the key's value from being dropped for as long as the result lives. Null if there is none.
  std::shared_ptr<const void> Hold(std::int64_t key) const {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find(key);
    return entry == entries_.end() ? nullptr : entry->second.slot;
  }
  bool IsHeld(std::int64_t key) const {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find(key);
    return entry != entries_.end() && entry->second.IsHeld();
  }

  // Drops it now, or if it is held, as soon as room is needed.
  void Forget(std::int64_t key) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find(key);
    if (entry == entries_.end()) return;
    entry->second.last_use = 0;
    if (!entry->second.IsHeld()) entries_.erase(entry);
  }

  std::uint64_t budget() const { return budget_; }
  std::uint64_t Bytes() const {
    const std::scoped_lock lock(mutex_);
    return Used();
  }

 private:
  struct Slot {
    std::mutex mutex;  // guards value
    std::shared_ptr<const Value> value;
  };

  struct Entry {
    std::shared_ptr<Slot> slot;
    Cost cost;
    std::uint64_t last_use = 0;

    bool IsHeld() const { return slot.use_count() > 1; }
  };

  static std::shared_ptr<const Value> Fill(const std::shared_ptr<Slot>& slot, const auto& make) {
    const std::scoped_lock making(slot->mutex);
    if (!slot->value) slot->value = make();
    return {slot, slot->value.get()};
  }

  std::uint64_t Used() const {
    std::uint64_t bytes = 0;
    std::map<std::int64_t, std::uint64_t> shared;
    for (const auto& [key, entry] : entries_) {
      bytes += entry.cost.bytes;
      shared[entry.cost.shared_key] = entry.cost.shared_bytes;
    }
    for (const auto& [key, part] : shared) bytes += part;
    return bytes;
  }

  std::shared_ptr<Slot> Reserve(std::int64_t key, const Cost& cost, std::uint64_t limit) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = entries_.try_emplace(key);
    entry->second.last_use = ++uses_;
    if (!is_new) return entry->second.slot;
    entry->second.cost = cost;
    std::shared_ptr<Slot> slot = entry->second.slot = std::make_shared<Slot>();
    while (Used() > budget_) {
      const auto oldest = std::ranges::min_element(entries_, {}, [](const auto& each) {
        return std::pair{each.second.IsHeld(), each.second.last_use};
      });
      if (oldest->second.IsHeld()) break;
      entries_.erase(oldest);
    }
    if (Used() <= limit) return slot;
    entries_.erase(entry);
    return nullptr;
  }

  const std::uint64_t budget_;
  mutable std::mutex mutex_;  // guards the two below
  std::map<std::int64_t, Entry> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace hack
