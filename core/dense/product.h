#pragma once

// The matrix product for training's small dense layers. MKL runs these at a fraction of an AMD core's speed.

#include <cstdint>

namespace hack {

struct MatrixView {
  const float* values = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
};

// `out` is in row-major order.
void Multiply(const MatrixView& left, const MatrixView& right, float* out);

}  // namespace hack
