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
  static HWY_INLINE hn::Vec<Values> Load(const Element* from, std::size_t count) {
    return hn::PromoteTo(Values(), hn::LoadN(hn::Rebind<Element, Values>(), from, count));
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
  static HWY_INLINE hn::Vec<Values> Load(const Element* from, std::size_t count) {
    return hn::LoadN(Values(), from, count);
  }
  static HWY_INLINE hn::Vec<Sums> AddSquares(hn::Vec<Sums> sums, hn::Vec<Values> gaps) {
    return hn::MulAdd(gaps, gaps, sums);
  }
  static HWY_INLINE double Total(hn::Vec<Sums> sums) { return hn::ReduceSum(Sums(), sums); }
};

// A tile's sums fit in the registers.
constexpr std::size_t kTileRows = 4;
constexpr std::size_t kTileQueries = HWY_REGISTERS / 8;

// Every pair sums its values in one order, whatever its tile. The last row stands in for any past the end.
template <typename Lanes, std::size_t kQueries, typename Element = Lanes::Element>
HWY_INLINE void MeasureTile(const Element* queries, std::span<const Element> rows, std::size_t width,
                            std::size_t first_row, std::span<double> out) {
  const std::size_t count = rows.size() / width;
  const std::size_t lanes = hn::Lanes(typename Lanes::Values());
  const std::size_t whole = width - width % lanes;
  const Element* starts[kTileRows];
  hn::Vec<typename Lanes::Sums> sums[kTileRows][kQueries];
  for (std::size_t r = 0; r < kTileRows; ++r) {
    starts[r] = &rows[std::min(first_row + r, count - 1) * width];
    for (std::size_t q = 0; q < kQueries; ++q) sums[r][q] = hn::Zero(typename Lanes::Sums());
  }
  const auto add = [&](std::size_t i, auto... fewer) HWY_ATTR {
    hn::Vec<typename Lanes::Values> values[kQueries];
    for (std::size_t q = 0; q < kQueries; ++q) values[q] = Lanes::Load(queries + q * width + i, fewer...);
    for (std::size_t r = 0; r < kTileRows; ++r) {
      const auto row = Lanes::Load(starts[r] + i, fewer...);
      for (std::size_t q = 0; q < kQueries; ++q)
        sums[r][q] = Lanes::AddSquares(sums[r][q], hn::Sub(values[q], row));
    }
  };
  for (std::size_t i = 0; i < whole; i += lanes) add(i);
  if (whole < width) add(whole, width - whole);
  for (std::size_t r = 0; r < kTileRows; ++r) {
    for (std::size_t q = 0; q < kQueries; ++q)
      out[q * count + std::min(first_row + r, count - 1)] = Lanes::Total(sums[r][q]);
  }
}

// All the queries meet a few rows while those are in the cache.
template <typename Lanes, typename Element = Lanes::Element>
HWY_INLINE void Measure(std::span<const Element> queries, std::span<const Element> rows, std::size_t width,
                        std::span<double> out) {
  const std::size_t count = rows.size() / width;
  const std::size_t query_count = queries.size() / width;
  for (std::size_t row = 0; row < count; row += kTileRows) {
    std::size_t query = 0;
    for (; query + kTileQueries <= query_count; query += kTileQueries)
      MeasureTile<Lanes, kTileQueries>(&queries[query * width], rows, width, row, out.subspan(query * count));
    for (; query < query_count; ++query)
      MeasureTile<Lanes, 1>(&queries[query * width], rows, width, row, out.subspan(query * count));
  }
}

void MeasureBytes(std::span<const std::uint8_t> queries, std::span<const std::uint8_t> rows,
                  std::size_t width, std::span<double> out) {
  Measure<ByteLanes>(queries, rows, width, out);
}

void MeasureFloats(std::span<const float> queries, std::span<const float> rows, std::size_t width,
                   std::span<double> out) {
  Measure<FloatLanes>(queries, rows, width, out);
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(MeasureBytes);
HWY_EXPORT(MeasureFloats);

void SquaredDistances(std::span<const std::uint8_t> queries, std::span<const std::uint8_t> rows,
                      std::size_t width, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(MeasureBytes)(queries, rows, width, out);
}

void SquaredDistances(std::span<const float> queries, std::span<const float> rows, std::size_t width,
                      std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(MeasureFloats)(queries, rows, width, out);
}

}  // namespace hack
#endif
