#include "core/dense/product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/dense/product.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Index = std::int64_t;
using Floats = hn::ScalableTag<float>;
constexpr Index kLanes = hn::MaxLanes(Floats());
// A tile's sums fit in AVX2's sixteen registers.
constexpr Index kTileRows = 6;
constexpr Index kTileColumns = 2 * kLanes;

// `panel` has kTileColumns of the right matrix. Rows past the last repeat it.
HWY_INLINE void MultiplyTile(const MatrixView& left, Index first, const float* panel, float* tile) {
  const float* rows[kTileRows];
  hn::Vec<Floats> sums[kTileRows][2];
  for (Index r = 0; r < kTileRows; ++r) {
    rows[r] = left.values + std::min(first + r, left.rows - 1) * left.row_stride;
    sums[r][0] = sums[r][1] = hn::Zero(Floats());
  }
  for (Index k = 0; k < left.columns; ++k, panel += kTileColumns) {
    for (Index r = 0; r < kTileRows; ++r) {
      const auto factor = hn::Set(Floats(), rows[r][k * left.column_stride]);
      for (Index half = 0; half < 2; ++half)
        sums[r][half] = hn::MulAdd(factor, hn::Load(Floats(), panel + half * kLanes), sums[r][half]);
    }
  }
  for (Index r = 0; r < kTileRows; ++r) {
    for (Index half = 0; half < 2; ++half)
      hn::Store(sums[r][half], Floats(), tile + r * kTileColumns + half * kLanes);
  }
}

void MultiplyByPanels(const MatrixView left, const MatrixView right, float* out) {
  hwy::AlignedVector<float> panel(right.rows * kTileColumns);
  HWY_ALIGN float tile[kTileRows * kTileColumns];
  for (Index column = 0; column < right.columns; column += kTileColumns) {
    const Index width = std::min(kTileColumns, right.columns - column);
    for (Index k = 0; k < right.rows; ++k) {
      for (Index c = 0; c < width; ++c)
        panel[k * kTileColumns + c] = right.values[k * right.row_stride + (column + c) * right.column_stride];
    }
    for (Index row = 0; row < left.rows; row += kTileRows) {
      MultiplyTile(left, row, panel.data(), tile);
      for (Index r = 0; r < std::min(kTileRows, left.rows - row); ++r) {
        for (Index c = 0; c < width; c += kLanes) {
          hn::StoreN(hn::Load(Floats(), tile + r * kTileColumns + c), Floats(),
                     out + (row + r) * right.columns + column + c, width - c);
        }
      }
    }
  }
}

}  // namespace
}  // namespace hack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hack {

HWY_EXPORT(MultiplyByPanels);

void Multiply(const MatrixView& left, const MatrixView& right, float* out) {
  HWY_DYNAMIC_DISPATCH(MultiplyByPanels)(left, right, out);
}

}  // namespace hack
#endif
