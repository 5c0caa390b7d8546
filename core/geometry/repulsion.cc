#include "core/geometry/repulsion.h"

#include "core/geometry/packing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/geometry/repulsion.cc"
#include <hwy/foreach_target.h>
// Per-target headers come after foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void Strengths(std::span<const float> gaps, std::span<const float> rooms, float reach, std::span<float> out) {
  const hn::CappedTag<float, 16> floats;
  const auto half_reach = hn::Set(floats, reach / 2);
  for (std::size_t i = 0; i < out.size(); i += hn::Lanes(floats)) {
    const auto gap = hn::LoadU(floats, &gaps[i]);
    const auto room = hn::LoadU(floats, &rooms[i]);
    const auto half_distance = hn::Asinh(floats, hn::Sqrt(hn::Div(gap, room)));
    const auto closeness = hn::Log(floats, hn::Div(half_reach, half_distance));
    const auto slope = hn::Exp(floats, hn::Mul(hn::Set(floats, kRepulsionPower + 1), closeness));
    const auto strength = hn::Div(hn::Add(slope, slope), hn::Sqrt(hn::Mul(gap, hn::Add(gap, room))));
    const auto repels = hn::And(hn::Lt(half_distance, half_reach), hn::Gt(gap, hn::Set(floats, 1e-18F)));
    hn::StoreU(hn::IfThenElseZero(repels, strength), floats, &out[i]);
  }
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(Strengths);

void PairStrengths(std::span<const float> gaps, std::span<const float> rooms, float reach,
                   std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(Strengths)(gaps, rooms, reach, out);
}

}  // namespace hack
#endif
