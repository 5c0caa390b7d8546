#pragma once

#include <memory>
#include <mutex>

namespace hack {

// What the first of a stage's tasks loads for all of them. Copies of this hold the same value. Thread-safe.
template <typename Value>
class Shared {
 public:
  // `make()` returns a pointer that owns the value. If it throws, the next caller tries again.
  Value& Get(const auto& make) const {
    const std::scoped_lock lock(slot_->mutex);
    if (!slot_->value) slot_->value = make();
    return *slot_->value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::unique_ptr<Value> value;
  };

  std::shared_ptr<Slot> slot_ = std::make_shared<Slot>();
};

}  // namespace hack
