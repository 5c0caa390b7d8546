// The products of whole numbers. Highway includes this once for each instruction set.

#if defined(CORE_INTEGER_TILES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_INTEGER_TILES_INL_H_
#undef CORE_INTEGER_TILES_INL_H_
#else
#define CORE_INTEGER_TILES_INL_H_
#endif

#include <hwy/highway.h>

#include "core/integer/matrix.h"

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Index = std::int64_t;
using FloatTag = hn::ScalableTag<float>;
using WordTag = hn::ScalableTag<std::int32_t>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;

// A strip is the tokens that fill a vector. A panel has a few strips side by side, and a row for each
// channel.
inline constexpr Index kLanes = hn::MaxLanes(FloatTag());
inline constexpr Index kPanelStrips = HWY_REGISTERS >= 32 ? 3 : 2;
inline constexpr Index kPanelTokens = kPanelStrips * kLanes;
inline constexpr Index kRowsInRegisters = HWY_REGISTERS >= 32 ? kTileRows : kTileRows / 2;

// What a word holds. In a product of bytes, the tokens' are unsigned and the weights' are signed.
enum class Packed : std::uint8_t { kBytes, kShorts };

inline bool HasVnni() {
#if HWY_TARGET == HWY_AVX3
  return __builtin_cpu_supports("avx512vnni") != 0;
#elif HWY_TARGET == HWY_AVX2
  return __builtin_cpu_supports("avxvnni") != 0;
#else
  return false;
#endif
}

// Highway has no target for VNNI alone, as Cascade Lake and Alder Lake have it.
template <Packed kPacked, bool kVnni>
HWY_INLINE void AddProducts(Words tokens, Words weights, Words& sums) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (kVnni && kPacked == Packed::kBytes) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(tokens.raw), "v"(weights.raw));
    return;
  } else if constexpr (kVnni) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(tokens.raw), "v"(weights.raw));
    return;
  }
#elif HWY_TARGET == HWY_AVX2
  if constexpr (kVnni && kPacked == Packed::kBytes) {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(tokens.raw), "x"(weights.raw));
    return;
  } else if constexpr (kVnni) {
    asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums.raw) : "x"(tokens.raw), "x"(weights.raw));
    return;
  }
#endif
  const hn::ScalableTag<std::int16_t> shorts;
  if constexpr (kPacked == Packed::kBytes) {
    const auto pairs =
        hn::SatWidenMulPairwiseAdd(shorts, hn::BitCast(hn::ScalableTag<std::uint8_t>(), tokens),
                                   hn::BitCast(hn::ScalableTag<std::int8_t>(), weights));
    sums = hn::Add(sums, hn::WidenMulPairwiseAdd(WordTag(), pairs, hn::Set(shorts, 1)));
  } else {
    sums = hn::Add(
        sums, hn::WidenMulPairwiseAdd(WordTag(), hn::BitCast(shorts, tokens), hn::BitCast(shorts, weights)));
  }
}

// kTileRows rows of words, times a panel of words.
struct Factors {
  const std::int32_t* rows;
  Index row_stride;
  Index step_stride;
  const std::int32_t* panel;
  Index steps;
};

template <Packed kPacked, bool kVnni, Index kStrips>
HWY_NOINLINE void MultiplyStrips(const Factors& factors, std::int32_t* HWY_RESTRICT tile) {
  const auto [rows, row_stride, step_stride, panel, steps] = factors;
  for (Index first = 0; first < kTileRows; first += kRowsInRegisters) {
    Words sums[kRowsInRegisters][kStrips];
    for (auto& row : sums) {
      for (Words& sum : row) sum = hn::Zero(WordTag());
    }
    for (Index step = 0; step < steps; ++step) {
      Words tokens[kStrips];
      for (Index s = 0; s < kStrips; ++s)
        tokens[s] = hn::Load(WordTag(), panel + step * kPanelTokens + s * kLanes);
      for (Index r = 0; r < kRowsInRegisters; ++r) {
        const Words weights = hn::Set(WordTag(), rows[(first + r) * row_stride + step * step_stride]);
        for (Index s = 0; s < kStrips; ++s) AddProducts<kPacked, kVnni>(tokens[s], weights, sums[r][s]);
      }
    }
    for (Index r = 0; r < kRowsInRegisters; ++r) {
      for (Index s = 0; s < kStrips; ++s)
        hn::Store(sums[r][s], WordTag(), tile + (first + r) * kPanelTokens + s * kLanes);
    }
  }
}

// How much of a panel is in use, and what multiplies it.
struct Lanes {
  Index tokens;  // whole strips
  bool vnni;
};

// Calls finish(row, token, sums) for each of the tile's rows, and each strip by its first token.
template <Packed kPacked, class Finish>
HWY_INLINE void MultiplyTile(const Factors& factors, Lanes lanes, const Finish& finish) {
  constexpr decltype(&MultiplyStrips<kPacked, false, 1>) kKernels[2][3] = {
      {MultiplyStrips<kPacked, false, 1>, MultiplyStrips<kPacked, false, 2>,
       MultiplyStrips<kPacked, false, kPanelStrips>},
      {MultiplyStrips<kPacked, true, 1>, MultiplyStrips<kPacked, true, 2>,
       MultiplyStrips<kPacked, true, kPanelStrips>}};
  HWY_ALIGN std::int32_t tile[kTileRows * kPanelTokens];
  kKernels[lanes.vnni][lanes.tokens / kLanes - 1](factors, tile);
  for (Index t = 0; t < lanes.tokens; t += kLanes) {
    for (Index r = 0; r < kTileRows; ++r)
      finish(r, t, hn::ConvertTo(FloatTag(), hn::Load(WordTag(), tile + r * kPanelTokens + t)));
  }
}

}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
