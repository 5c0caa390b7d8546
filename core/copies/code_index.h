#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/analysis/duplicates.h"

namespace hack {

// Finds the pictures that may be resized or recompressed copies of one, in a few microseconds. Among very
// many with nearly one code, it can miss the closest. Thread-safe.
class CodeIndex {
 public:
  static constexpr std::size_t kBytesForEach = sizeof(Sketch) + 8 * sizeof(std::uint32_t);

  explicit CodeIndex(std::vector<Sketch> sketches);

  // Up to `count` places among the sketches, the closest first.
  std::vector<std::uint32_t> Find(const Sketch& sketch, std::size_t count) const;

  const std::vector<Sketch>& sketches() const { return sketches_; }

 private:
  std::vector<Sketch> sketches_;
  // Order N sorts the codes after turning them by N bytes. Two close codes share a long prefix in some order.
  std::array<std::vector<std::uint32_t>, 8> orders_;
};

}  // namespace hack
