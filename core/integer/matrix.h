#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hack {

// A product takes this many rows of its left matrix at once.
inline constexpr std::int64_t kTileRows = 8;
// What a value of 16 bits is scaled to reach, where 128 of its products must add up within 32 bits.
inline constexpr float kShortPeak = 4095;

// A few of a norm's outputs are far larger than the rest, and would make the steps of rounding coarse. So
// each run of this many is first blended by Hadamard's transform, and the weights that take them likewise.
inline constexpr std::int64_t kBlended = 16;

// butterfly(a, b) must make them a + b and a - b.
template <class Value, class Butterfly>
[[gnu::always_inline]] inline void Blend(Value* values, const Butterfly& butterfly) {
#pragma GCC unroll 32
  for (std::int64_t turn = 0; turn < 2 * kBlended; ++turn) {
    const std::int64_t gap = 1 << (turn / (kBlended / 2));
    const std::int64_t pair = turn % (kBlended / 2);
    Value* const first = values + pair / gap * 2 * gap + pair % gap;
    butterfly(first[0], first[gap]);
  }
}

// A linear layer or a norm. It borrows its values. A layer's weights have a row for each output.
struct LayerView {
  std::span<const float> weight;
  std::span<const float> bias;
};

struct Interval {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

// Part of a linear layer, rounded to whole numbers with a scale for each row.
struct IntegerMatrix {
  std::int64_t rows = 0;   // a multiple of kTileRows
  std::int64_t steps = 0;  // words in a row
  // Each holds four bytes or two shorts of one row. They are in the order [tile][step][row of the tile].
  std::vector<std::int32_t> words;
  std::vector<float> scales;
  std::vector<float> sums;  // of each rounded row
  std::vector<float> bias;  // zeros, unless the part has the layer's first column
};

// Two bytes side by side never add up to more than 128. AVX2 sums two products in 16 bits, and so stays
// exact.
IntegerMatrix InBytes(const LayerView& layer, Interval rows, Interval columns);

// The same, with all columns, for blended inputs.
IntegerMatrix InBlendedBytes(const LayerView& layer, Interval rows);

// For inputs up to kShortPeak. It has no bias.
IntegerMatrix InShorts(std::span<const float> weight, std::int64_t rows);

}  // namespace hack
