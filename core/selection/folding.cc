#include "core/selection/folding.h"

#include <algorithm>
#include <random>

namespace hack {
namespace {

constexpr std::size_t kFoldedWidth = 1024;

std::vector<float> FoldedVector(std::span<const float> values) {
  if (values.size() <= kFoldedWidth) return {values.begin(), values.end()};
  std::vector<float> folded(kFoldedWidth);
  std::minstd_rand signs;  // NOLINT(bugprone-random-generator-seed): every row needs the same signs
  for (std::size_t i = 0; i < values.size(); ++i)
    folded[i % kFoldedWidth] += signs() > std::minstd_rand::max() / 2 ? values[i] : -values[i];
  return folded;
}

std::vector<float> FoldedPixels(std::span<const std::uint8_t> planes, FeatureShape shape) {
  const int side = std::min(shape.side, shape.channels == 1 ? 32 : 16);
  std::vector<float> sums(static_cast<std::size_t>(shape.channels) * side * side);
  std::vector<float> counts(sums.size());
  auto pixel = planes.begin();
  for (int channel = 0; channel < shape.channels; ++channel) {
    for (int y = 0; y < shape.side; ++y) {
      for (int x = 0; x < shape.side; ++x) {
        const int block = (channel * side + y * side / shape.side) * side + x * side / shape.side;
        sums[block] += *pixel++;
        ++counts[block];
      }
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= 255 * counts[i];
  return sums;
}

}  // namespace

std::vector<float> Folded(std::span<const std::uint8_t> row, FeatureShape shape) {
  return shape.IsVector() ? FoldedVector(FloatsOf(row)) : FoldedPixels(row, shape);
}

}  // namespace hack
