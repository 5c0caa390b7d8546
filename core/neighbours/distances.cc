#include "core/neighbours/distances.h"

#include <algorithm>
#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/neighbours/distances.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct ByteLanes {
  using Element = std::uint8_t;
  using Values = hn::ScalableTag<std::int16_t>;
  using Sums = hn::ScalableTag<std::int32_t>;

  static HWY_INLINE hn::Vec<Values> Load(const Element* from) {
    return hn::PromoteTo(Values(), hn::LoadU(hn::Rebind<Element, Values>(), from));
  }
  static HWY_INLINE hn::Vec<Sums> AddSquares(hn::Vec<Sums> sums, hn::Vec<Values> gaps) {
    return hn::Add(sums, hn::WidenMulPairwiseAdd(Sums(), gaps, gaps));
  }
  static HWY_INLINE double Total(hn::Vec<Sums> sums) {
    const hn::ScalableTag<std::int64_t> wide;
    return static_cast<double>(hn::ReduceSum(wide, hn::SumsOf2(sums)));
  }
};

struct FloatLanes {
  using Element = float;
  using Values = hn::ScalableTag<float>;
  using Sums = Values;

  static HWY_INLINE hn::Vec<Values> Load(const Element* from) { return hn::LoadU(Values(), from); }
  static HWY_INLINE hn::Vec<Sums> AddSquares(hn::Vec<Sums> sums, hn::Vec<Values> gaps) {
    return hn::MulAdd(gaps, gaps, sums);
  }
  static HWY_INLINE double Total(hn::Vec<Sums> sums) { return hn::ReduceSum(Sums(), sums); }
};

// Four rows at a time share each load of the query. The last row stands in for any past the end.
template <typename Lanes, typename Element = Lanes::Element>
HWY_INLINE void Measure(std::span<const Element> query, std::span<const Element> rows,
                        std::span<double> out) {
  const std::size_t width = query.size();
  const std::size_t lanes = hn::Lanes(typename Lanes::Values());
  const std::size_t whole = width - width % lanes;
  for (std::size_t first = 0; first < out.size(); first += 4) {
    const auto index = [&](std::size_t offset) { return std::min(first + offset, out.size() - 1); };
    const Element* const row0 = &rows[index(0) * width];
    const Element* const row1 = &rows[index(1) * width];
    const Element* const row2 = &rows[index(2) * width];
    const Element* const row3 = &rows[index(3) * width];
    auto sums0 = hn::Zero(typename Lanes::Sums());
    auto sums1 = sums0;
    auto sums2 = sums0;
    auto sums3 = sums0;
    for (std::size_t i = 0; i < whole; i += lanes) {
      const auto values = Lanes::Load(&query[i]);
      sums0 = Lanes::AddSquares(sums0, hn::Sub(values, Lanes::Load(row0 + i)));
      sums1 = Lanes::AddSquares(sums1, hn::Sub(values, Lanes::Load(row1 + i)));
      sums2 = Lanes::AddSquares(sums2, hn::Sub(values, Lanes::Load(row2 + i)));
      sums3 = Lanes::AddSquares(sums3, hn::Sub(values, Lanes::Load(row3 + i)));
    }
    out[index(0)] = Lanes::Total(sums0);
    out[index(1)] = Lanes::Total(sums1);
    out[index(2)] = Lanes::Total(sums2);
    out[index(3)] = Lanes::Total(sums3);
  }
  for (std::size_t row = 0; row < out.size(); ++row) {
    for (std::size_t i = whole; i < width; ++i) {
      const double gap = static_cast<double>(query[i]) - rows[row * width + i];
      out[row] += gap * gap;
    }
  }
}

void MeasureBytes(std::span<const std::uint8_t> query, std::span<const std::uint8_t> rows,
                  std::span<double> out) {
  Measure<ByteLanes>(query, rows, out);
}

void MeasureFloats(std::span<const float> query, std::span<const float> rows, std::span<double> out) {
  Measure<FloatLanes>(query, rows, out);
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(MeasureBytes);
HWY_EXPORT(MeasureFloats);

void SquaredDistances(std::span<const std::uint8_t> query, std::span<const std::uint8_t> rows,
                      std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(MeasureBytes)(query, rows, out);
}

void SquaredDistances(std::span<const float> query, std::span<const float> rows, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(MeasureFloats)(query, rows, out);
}

}  // namespace hack
#endif
