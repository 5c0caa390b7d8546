// One head of attention, in shorts.

#if defined(CORE_INTEGER_ATTENTION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef CORE_INTEGER_ATTENTION_INL_H_
#undef CORE_INTEGER_ATTENTION_INL_H_
#else
#define CORE_INTEGER_ATTENTION_INL_H_
#endif

#include <hwy/highway.h>

#include <cmath>

#include "core/integer/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {

// The keys and values of all an image's tokens, for one head.
class HeadMemory {
 public:
  void Prepare(Index width, Index tokens) {
    width_ = width;
    tokens_ = tokens;
    stride_ = hwy::RoundUpTo(tokens, kPanelTokens);
    keys_.resize(width / 2 * stride_);
    values_.resize(width * stride_ / 2);
    key_scales_.resize(stride_);
    value_scales_.resize(stride_);
  }

  void KeepKeys(const float* panel, const Extremes& extremes, Index first_token, Lanes lanes) {
    RoundToShorts(panel, width_, extremes, lanes, &keys_[first_token], stride_, &key_scales_[first_token]);
  }

  void KeepValues(const float* panel, const Extremes& extremes, Index first_token, Lanes lanes) {
    const hn::Rebind<std::int16_t, WordTag> shorts;
    for (Index t = 0; t < lanes.tokens; t += kLanes) {
      const Floats scale = hn::Div(extremes.Peak(t), All(INT16_MAX));
      const Floats factor = hn::Div(All(1), scale);
      Put(scale, &value_scales_[first_token], 0, t);
      auto* const column = reinterpret_cast<std::int16_t*>(values_.data()) + first_token + t;
      for (Index row = 0; row < width_; ++row) {
        hn::StoreU(hn::DemoteTo(shorts, hn::NearestInt(hn::Mul(At(panel, row, t), factor))), shorts,
                   column + row * stride_);
      }
    }
  }

  // The rows that Attend() needs in `scores`. `work` needs half as many.
  Index ScoreRows() const { return stride_; }

  // Overwrites `panel`, which holds the queries, with what they attend to.
  HWY_NOINLINE void Attend(float* panel, const Extremes& of_queries, Lanes lanes, float* HWY_RESTRICT scores,
                           std::int32_t* work, Extremes& of_result) const {
    HWY_ALIGN float scales[kPanelTokens];
    RoundToShorts(panel, width_, of_queries, lanes, work, kPanelTokens, scales);
    for (Index first = 0; first < tokens_; first += kTileRows) {
      const float* const key_scales = &key_scales_[first];
      MultiplyTile<Packed::kShorts>({&keys_[first], 1, stride_, work, width_ / 2}, lanes,
                                    [&](Index r, Index t, Floats products) HWY_ATTR {
                                      Put(hn::Mul(products, All(key_scales[r])), scores, first + r, t);
                                    });
    }
    for (Index t = 0; t < lanes.tokens; t += kLanes)
      Put(Weigh(scores + t, At(scales, 0, t), work + t), scales, 0, t);
    Extremes extremes = of_result;
    for (Index first = 0; first < width_; first += kTileRows) {
      MultiplyTile<Packed::kShorts>({&values_[first * stride_ / 2], stride_ / 2, 1, work, (tokens_ + 1) / 2},
                                    lanes, [&](Index r, Index t, Floats products) HWY_ATTR {
                                      const Floats attended = hn::Mul(products, At(scales, 0, t));
                                      extremes.Note(attended, t);
                                      Put(attended, panel, first + r, t);
                                    });
    }
    of_result = extremes;
  }

 private:
  // The softmax of one strip's scores, times the values' scales, as shorts that add up to about INT16_MAX.
  // Their products with the values then fit 32 bits, however many tokens there are. Returns the shorts'
  // scale.
  HWY_INLINE Floats Weigh(float* HWY_RESTRICT scores, Floats query_scale,
                          std::int32_t* HWY_RESTRICT weights) const {
    const Index tokens = tokens_;
    const float* const value_scales = value_scales_.data();
    const Floats slope =
        hn::Mul(query_scale, All(std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(width_))));
    Floats top = At(scores, tokens - 1, 0);
    for (Index key = 0; key + 1 < tokens; key += 2)
      top = hn::Max(top, hn::Max(At(scores, key, 0), At(scores, key + 1, 0)));
    Floats total = All(0);
    Floats scaled_total = All(0);
    for (Index key = 0; key < tokens; ++key) {
      const Floats share = PowerOfTwo(hn::Mul(hn::Sub(At(scores, key, 0), top), slope));
      const Floats scaled = hn::Mul(share, All(value_scales[key]));
      total = hn::Add(total, share);
      scaled_total = hn::Add(scaled_total, scaled);
      Put(scaled, scores, key, 0);
    }
    if (tokens % 2 == 1) Put(All(0), scores, tokens, 0);
    const Floats factor = hn::Div(All(INT16_MAX), scaled_total);
    for (Index key = 0; key < tokens; key += 2) {
      hn::Store(TwoShorts(At(scores, key, 0), At(scores, key + 1, 0), factor), WordTag(),
                weights + key / 2 * kPanelTokens);
    }
    return hn::Div(All(1), hn::Mul(factor, total));
  }

  Index width_ = 0;
  Index tokens_ = 0;
  Index stride_ = 0;                         // tokens, with those that fill the last panel
  hwy::AlignedVector<std::int32_t> keys_;    // a word has two channels of a token
  hwy::AlignedVector<std::int32_t> values_;  // a word has two tokens of a channel
  hwy::AlignedVector<float> key_scales_;
  hwy::AlignedVector<float> value_scales_;
};

}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
