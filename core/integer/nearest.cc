#include "core/integer/nearest.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/integer/nearest.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "core/integer/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

constexpr Index kCodeSteps = kCodeWidth / 4;
constexpr int kCodeOffset = kCodePeak + 1;  // makes a query's values unsigned
static_assert(kCodeRowsAtOnce == kTileRows);

// Some queries, one in each lane.
struct QueryPanel {
  HWY_ALIGN std::int32_t words[kCodeSteps * kPanelTokens];
  HWY_ALIGN std::int32_t owners[kPanelTokens];
  HWY_ALIGN float least[kPanelTokens];
};

void FillPanel(const CodeRows& queries, Index first, Index count, QueryPanel& panel) {
  for (Index t = 0; t < count; ++t) {
    std::uint8_t shifted[kCodeWidth];
    const std::int8_t* const values = &queries.values[(first + t) * kCodeWidth];
    for (std::size_t i = 0; i < kCodeWidth; ++i)
      shifted[i] = static_cast<std::uint8_t>(values[i] + kCodeOffset);
    for (Index step = 0; step < kCodeSteps; ++step)
      std::memcpy(&panel.words[step * kPanelTokens + t], &shifted[4 * step], 4);
    panel.owners[t] = queries.owners[first + t];
  }
}

// A run of rows stays in the cache while every query meets it.
void LowerCosts(const CodeRows& queries, const CodeRows& rows, std::span<const float> costs,
                std::span<float> least, bool may_use_vnni) {
  constexpr Index kRun = 2048;
  const bool vnni = may_use_vnni && HasVnni();
  std::vector<std::int32_t> words(std::min(kRun, std::ssize(costs)) * kCodeSteps);
  std::vector<float> shifted_costs(words.size() / kCodeSteps);
  QueryPanel panel{};
  for (Index begin = 0; begin < std::ssize(costs); begin += kRun) {
    const Index size = std::min(kRun, std::ssize(costs) - begin);
    std::memcpy(words.data(), &rows.values[begin * kCodeWidth], size * kCodeWidth);
    for (Index row = 0; row < size; ++row) {
      const auto values = rows.values.subspan((begin + row) * kCodeWidth, kCodeWidth);
      shifted_costs[row] = costs[begin + row] +
                           static_cast<float>(2 * kCodeOffset * std::reduce(values.begin(), values.end(), 0));
    }
    for (Index first = 0; first < std::ssize(least); first += kPanelTokens) {
      const Index count = std::min(kPanelTokens, std::ssize(least) - first);
      FillPanel(queries, first, count, panel);
      std::copy_n(&least[first], count, panel.least);
      const Lanes lanes{static_cast<Index>(hwy::RoundUpTo(count, kLanes)), vnni};
      for (Index tile = 0; tile < size; tile += kTileRows) {
        const auto lower = [&](Index r, Index t, Floats sums) HWY_ATTR {
          const auto is_foreign = hn::Ne(hn::Load(WordTag(), panel.owners + t),
                                         hn::Set(WordTag(), rows.owners[begin + tile + r]));
          const Floats cost =
              hn::NegMulAdd(hn::Set(FloatTag(), 2), sums, hn::Set(FloatTag(), shifted_costs[tile + r]));
          const Floats before = hn::Load(FloatTag(), panel.least + t);
          hn::Store(hn::IfThenElse(hn::RebindMask(FloatTag(), is_foreign), hn::Min(before, cost), before),
                    FloatTag(), panel.least + t);
        };
        MultiplyTile<Packed::kBytes>({&words[tile * kCodeSteps], kCodeSteps, 1, panel.words, kCodeSteps},
                                     lanes, lower);
      }
      std::copy_n(panel.least, count, &least[first]);
    }
  }
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(LowerCosts);

void LowerToLeastCost(const CodeRows& queries, const CodeRows& rows, std::span<const float> costs,
                      std::span<float> least, bool may_use_vnni) {
  HWY_DYNAMIC_DISPATCH(LowerCosts)(queries, rows, costs, least, may_use_vnni);
}

}  // namespace hack
#endif
