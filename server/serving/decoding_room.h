#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/codecs/header.h"
#include "server/serving/memory_budget.h"

namespace hack {

struct DecodingOptions {
  std::uint64_t own_bytes = 0;
  // What one image may take. Beyond the room's own bytes, `borrow` gets them from the jobs, and holds them
  // for as long as its result lives. It may wait, or throw Error.
  std::uint64_t most_bytes = UINT64_MAX;
  std::function<std::shared_ptr<void>(std::uint64_t bytes)> borrow = [](std::uint64_t) { return nullptr; };
  int cores = 1;
};

// The daemon's memory for decoding. Small, middling and large images each have a part of it, so that none
// waits behind much larger ones, and the large ones get at most half of the cores. Thread-safe.
class DecodingRoom {
 public:
  explicit DecodingRoom(DecodingOptions options);

  // Waits for the room to decode such an image, and holds it while it lives. Throws Error if there never will
  // be.
  class Claim {
   public:
    Claim(DecodingRoom& room, const ImageHeader& header);

   private:
    std::optional<MemoryBudget::Claim> own_;
    std::shared_ptr<void> borrowed_;
  };

 private:
  const DecodingOptions options_;
  MemoryBudget small_;
  MemoryBudget middling_;
  MemoryBudget large_;
};

}  // namespace hack
