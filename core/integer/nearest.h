#pragma once

// Exact nearest rows among vectors of small whole numbers.

#include <cstddef>
#include <cstdint>
#include <span>

namespace hack {

inline constexpr std::size_t kCodeWidth = 128;
// With values no larger, AVX2's sums of two products stay within 16 bits, and every score is exact in
// float32.
inline constexpr int kCodePeak = 63;
// The rows that are searched come in multiples of this many.
inline constexpr std::size_t kCodeRowsAtOnce = 8;

// Rows of kCodeWidth values, and a number for each that says whose it is.
struct CodeRows {
  std::span<const std::int8_t> values;
  std::span<const std::int32_t> owners;
};

// For each query, lowers its entry of `least` to the least of `costs[row] - 2 query . row`, over the rows
// that have another owner. Thread-safe.
void LowerToLeastCost(const CodeRows& queries, const CodeRows& rows, std::span<const float> costs,
                      std::span<float> least, bool may_use_vnni = true);

}  // namespace hack
