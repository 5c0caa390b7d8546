#pragma once

// A card's memory is the host's, at addresses that no CPU can read. So host code that follows one crashes.

#include <ATen/core/Tensor.h>

#include <cstdint>

namespace hack::pretend {

inline constexpr std::uintptr_t kDeviceBit = std::uintptr_t{1} << 62;

int CurrentCard();

// For the current card. It throws when that is full, and fills new memory with what is not a number.
c10::Allocator* CardAllocator();

void SetLimit(int card, std::int64_t bytes);
std::int64_t BytesInUse(int card);

// Where the CPU can reach what a kernel was given.
template <typename Value>
Value* OnHost(Value* address) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  TORCH_CHECK(bits == 0 || (bits & kDeviceBit) != 0, "a kernel was given the host's memory");
  return reinterpret_cast<Value*>(bits & ~kDeviceBit);  // NOLINT(performance-no-int-to-ptr)
}

// A CPU tensor over the same values. It keeps them alive, but they count as free on the card once `tensor` is
// gone, as those of a captured step do.
at::Tensor HostView(const at::Tensor& tensor);

}  // namespace hack::pretend
