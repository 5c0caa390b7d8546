#include "core/integer/matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>

namespace hack {
namespace {

// Magnitudes are compared as integers, which a compiler may do in any order.
template <class Whole>
float PeakOf(std::span<const float> row) {
  const auto bits = [](float value) { return std::bit_cast<std::int32_t>(std::abs(value)); };
  std::int32_t peak = bits(1e-20F);
  for (const float value : row) peak = std::max(peak, bits(value));
  if constexpr (sizeof(Whole) == 1) {
    for (std::size_t i = 0; i < row.size() / 2; ++i) peak = std::max(peak, bits(row[2 * i] + row[2 * i + 1]));
  }
  return std::bit_cast<float>(peak);
}

template <class Whole>
IntegerMatrix Rounded(const LayerView& layer, Interval rows, Interval columns, float most) {
  constexpr float kDropsFractions = 0x1.8p23F;
  constexpr std::int64_t kInAWord = 4 / sizeof(Whole);
  const std::size_t stride = layer.weight.size() / layer.bias.size();
  IntegerMatrix matrix{.rows = rows.count, .steps = (columns.count + kInAWord - 1) / kInAWord};
  matrix.words.resize(matrix.rows * matrix.steps);
  std::vector<Whole> whole(matrix.steps * kInAWord);
  for (std::int64_t r = 0; r < rows.count; ++r) {
    const auto row = layer.weight.subspan((rows.first + r) * stride + columns.first, columns.count);
    const float scale = PeakOf<Whole>(row) / most;
    std::int32_t sum = 0;
    std::ranges::transform(row, whole.begin(), [inverse = 1 / scale](float value) {
      return static_cast<Whole>(std::bit_cast<std::int32_t>(value * inverse + kDropsFractions));
    });
    for (const Whole value : whole) sum += value;
    std::int32_t* const words = &matrix.words[(r - r % kTileRows) * matrix.steps + r % kTileRows];
    for (std::int64_t step = 0; step < matrix.steps; ++step)
      std::memcpy(words + step * kTileRows, &whole[step * kInAWord], sizeof(std::int32_t));
    matrix.scales.push_back(scale);
    matrix.sums.push_back(static_cast<float>(sum) * scale);
    matrix.bias.push_back(columns.first == 0 ? layer.bias[rows.first + r] : 0);
  }
  return matrix;
}

}  // namespace

IntegerMatrix InBytes(const LayerView& layer, Interval rows, Interval columns) {
  return Rounded<std::int8_t>(layer, rows, columns, INT8_MAX);
}

IntegerMatrix InBlendedBytes(const LayerView& layer, Interval rows) {
  const std::int64_t columns = std::ssize(layer.weight) / std::ssize(layer.bias);
  const auto part = layer.weight.subspan(rows.first * columns, rows.count * columns);
  std::vector<float> blended(part.begin(), part.end());
  for (std::size_t first = 0; first < blended.size(); first += kBlended)
    Blend(&blended[first], [](float& a, float& b) { std::tie(a, b) = std::pair((a + b) / 2, (a - b) / 2); });
  return InBytes({blended, layer.bias.subspan(rows.first, rows.count)}, {0, rows.count}, {0, columns});
}

IntegerMatrix InShorts(std::span<const float> weight, std::int64_t rows) {
  const std::int64_t columns = std::ssize(weight) / rows;
  const auto most = std::min<std::int64_t>(INT16_MAX, INT32_MAX / (columns * static_cast<int>(kShortPeak)));
  return Rounded<std::int16_t>({weight, std::vector<float>(rows)}, {0, rows}, {0, columns},
                               static_cast<float>(most));
}

}  // namespace hack
