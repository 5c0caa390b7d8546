// What is done to each token alone: norms, rounding, linear layers and activations.

#if defined(CORE_INTEGER_PANELS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_INTEGER_PANELS_INL_H_
#undef CORE_INTEGER_PANELS_INL_H_
#else
#define CORE_INTEGER_PANELS_INL_H_
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include <algorithm>
#include <numbers>

#include "core/integer/tiles-inl.h"
#include "core/integer/transformer.h"

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {

HWY_INLINE Floats All(float value) { return hn::Set(FloatTag(), value); }
HWY_INLINE Floats At(const float* panel, Index row, Index token) {
  return hn::Load(FloatTag(), panel + row * kPanelTokens + token);
}
HWY_INLINE void Put(Floats values, float* panel, Index row, Index token) {
  hn::Store(values, FloatTag(), panel + row * kPanelTokens + token);
}

// Adding this leaves the nearest whole number in a float's low bits.
inline constexpr float kRounder = 0x1.8p23F;
HWY_INLINE Words Whole(Floats values, Floats factor) {
  return hn::BitCast(WordTag(), hn::MulAdd(values, factor, All(kRounder)));
}
HWY_INLINE Words TwoShorts(Floats low, Floats high, Floats factor) {
  return hn::OrAnd(hn::ShiftLeft<16>(Whole(high, factor)), Whole(low, factor), hn::Set(WordTag(), 0xffff));
}

// To one part in 10,000.
HWY_INLINE Floats PowerOfTwo(Floats exponent) {
  exponent = hn::Max(exponent, All(-60));
  const Floats shifted = hn::Add(exponent, All(kRounder));
  const Floats rest = hn::Sub(exponent, hn::Sub(shifted, All(kRounder)));
  Floats power = All(0.05517167F);
  for (const float term : {0.24261113F, 0.69326097F, 0.99992807F}) power = hn::MulAdd(power, rest, All(term));
  return hn::BitCast(
      FloatTag(), hn::Add(hn::BitCast(WordTag(), power), hn::ShiftLeft<23>(hn::BitCast(WordTag(), shifted))));
}

// A rectifier, less a dip that is the same on both sides. It is within 0.001 of either form of GELU.
HWY_INLINE Floats Gelu(Floats x) {
  const Floats distance = hn::Min(hn::Abs(x), All(4));
  Floats dip = All(-0.00062660997F);
  for (const float term :
       {0.0097074166F, -0.056462582F, 0.13716818F, -0.039194394F, -0.39298343F, 0.50093317F})
    dip = hn::MulAdd(dip, distance, All(term));
  return hn::NegMulAdd(dip, distance, hn::Max(x, All(0)));
}

// x sigmoid(slope x)
HWY_INLINE Floats Swish(Floats x, float slope) {
  const Floats exponent = hn::Min(hn::Mul(x, All(-slope * std::numbers::log2e_v<float>)), All(60));
  return hn::Div(x, hn::Add(PowerOfTwo(exponent), All(1)));
}

// The least and the greatest value of each token.
struct Extremes {
  Extremes() {
    std::ranges::fill(low, 0);
    std::ranges::fill(high, 1e-20F);
  }
  HWY_INLINE void Note(Floats values, Index token) {
    Put(hn::Min(values, At(low, 0, token)), low, 0, token);
    Put(hn::Max(values, At(high, 0, token)), high, 0, token);
  }
  HWY_INLINE Floats Peak(Index token) const {
    return hn::Max(At(high, 0, token), hn::Neg(At(low, 0, token)));
  }

  HWY_ALIGN float low[kPanelTokens];
  HWY_ALIGN float high[kPanelTokens];
};

// A panel in whole numbers. A token's values are its offset plus its scale times those.
struct RoundedPanel {
  hwy::AlignedVector<std::int32_t> words;
  HWY_ALIGN float scales[kPanelTokens];
  HWY_ALIGN float offsets[kPanelTokens];
};

inline void RoundToBytes(const float* panel, Index rows, const Extremes& extremes, Lanes lanes,
                         RoundedPanel& out) {
  out.words.resize(std::max<std::size_t>(out.words.size(), rows / 4 * kPanelTokens));
  std::int32_t* const words = out.words.data();
  for (Index t = 0; t < lanes.tokens; t += kLanes) {
    const Floats low = At(extremes.low, 0, t);
    const Floats scale = hn::Div(hn::Sub(At(extremes.high, 0, t), low), All(UINT8_MAX));
    const Floats factor = hn::Div(All(1), scale);
    Put(scale, out.scales, 0, t);
    Put(low, out.offsets, 0, t);
    for (Index row = 0; row < rows; row += 4) {
      const auto byte = [&](Index r) HWY_ATTR { return Whole(hn::Sub(At(panel, row + r, t), low), factor); };
      const Words upper = hn::Or(hn::ShiftLeft<16>(byte(2)), hn::ShiftLeft<24>(byte(3)));
      const Words lower = hn::Or(byte(0), hn::ShiftLeft<8>(byte(1)));
      hn::Store(hn::OrAnd(upper, lower, hn::Set(WordTag(), 0xffff)), WordTag(),
                words + row / 4 * kPanelTokens + t);
    }
  }
}

// Each row of `words` is `stride` after the last.
inline void RoundToShorts(const float* panel, Index rows, const Extremes& extremes, Lanes lanes,
                          std::int32_t* words, Index stride, float* scales) {
  for (Index t = 0; t < lanes.tokens; t += kLanes) {
    const Floats scale = hn::Div(extremes.Peak(t), All(kShortPeak));
    const Floats factor = hn::Div(All(1), scale);
    Put(scale, scales, 0, t);
    for (Index row = 0; row < rows; row += 2) {
      hn::Store(TwoShorts(At(panel, row, t), At(panel, row + 1, t), factor), WordTag(),
                words + row / 2 * stride + t);
    }
  }
}

inline void Butterfly(Floats& a, Floats& b) {
  const Floats sum = hn::Add(a, b);
  b = hn::Sub(a, b);
  a = sum;
}

// `out` may be `panel`.
template <bool kBlends>
Extremes Normalise(const float* panel, const IntegerNorm& norm, float epsilon, Lanes lanes, float* out) {
  const Index rows = std::ssize(norm.bias);
  const float* const weight = norm.weight.data();
  const float* const bias = norm.bias.data();
  Extremes extremes;
  for (Index t = 0; t < lanes.tokens; t += kLanes) {
    const auto mean_of = [&](const auto& add) HWY_ATTR {
      Floats sums[4] = {All(0), All(0), All(0), All(0)};
      for (Index row = 0; row < rows; row += 4) {
        for (Index r = 0; r < 4; ++r) sums[r] = add(sums[r], At(panel, row + r, t));
      }
      return hn::Div(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])), All(rows));
    };
    const Floats mean = mean_of([](Floats sum, Floats x) HWY_ATTR { return hn::Add(sum, x); });
    const Floats variance = mean_of(
        [&](Floats sum, Floats x) HWY_ATTR { return hn::MulAdd(hn::Sub(x, mean), hn::Sub(x, mean), sum); });
    const Floats factor = hn::Div(All(1), hn::Sqrt(hn::Add(variance, All(epsilon))));
    Floats low = All(0);
    Floats high = All(0);
    for (Index first = 0; first < rows; first += kBlended) {
      Floats run[kBlended];
      for (Index r = 0; r < kBlended; ++r) {
        const Floats standard = hn::Mul(hn::Sub(At(panel, first + r, t), mean), factor);
        run[r] = hn::MulAdd(standard, All(weight[first + r]), All(bias[first + r]));
      }
      if constexpr (kBlends) Blend(run, Butterfly);
      for (Index r = 0; r < kBlended; ++r) {
        low = hn::Min(low, run[r]);
        high = hn::Max(high, run[r]);
        Put(run[r], out, first + r, t);
      }
    }
    extremes.Note(low, t);
    extremes.Note(high, t);
  }
  return extremes;
}

// Calls take(row, token, values) with the layer's output, strip by strip.
template <Packed kPacked = Packed::kBytes, class Take>
HWY_INLINE void Linear(const IntegerMatrix& matrix, const RoundedPanel& in, Lanes lanes, const Take& take) {
  for (Index first = 0; first < matrix.rows; first += kTileRows) {
    const float* const scales = &matrix.scales[first];
    const float* const sums = &matrix.sums[first];
    const float* const bias = &matrix.bias[first];
    MultiplyTile<kPacked>({&matrix.words[first * matrix.steps], 1, kTileRows, in.words.data(), matrix.steps},
                          lanes, [&](Index r, Index t, Floats products) HWY_ATTR {
                            const Floats rest = hn::MulAdd(At(in.offsets, 0, t), All(sums[r]), All(bias[r]));
                            take(first + r, t,
                                 hn::MulAdd(hn::Mul(products, At(in.scales, 0, t)), All(scales[r]), rest));
                          });
  }
}

// Stores what activate(row, token, values) makes of the layer's output.
template <class Activate>
HWY_NOINLINE Extremes LinearInto(float* HWY_RESTRICT out, const IntegerMatrix& matrix, const RoundedPanel& in,
                                 Lanes lanes, const Activate& activate) {
  Extremes extremes;
  Linear(matrix, in, lanes, [&](Index row, Index t, Floats values) HWY_ATTR {
    values = activate(row, t, values);
    extremes.Note(values, t);
    Put(values, out, row, t);
  });
  return extremes;
}

inline Extremes LinearInto(float* out, const IntegerMatrix& matrix, const RoundedPanel& in, Lanes lanes) {
  return LinearInto(out, matrix, in, lanes, [](Index, Index, Floats values) HWY_ATTR { return values; });
}

template <Packed kPacked = Packed::kBytes>
HWY_NOINLINE void AddLinear(float* HWY_RESTRICT out, const IntegerMatrix& matrix, const RoundedPanel& in,
                            Lanes lanes) {
  Linear<kPacked>(matrix, in, lanes, [&](Index row, Index t, Floats values) HWY_ATTR {
    Put(hn::Add(values, At(out, row, t)), out, row, t);
  });
}

}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
