#include "core/neighbours/class_means.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/neighbours/distances.h"

namespace hack {

std::vector<float> SteadyMean(const Features& rows) {
  constexpr float kMostTimesTheUsual = 30;
  if (!rows.shape().IsVector()) return rows.Mean();
  std::vector<float> peaks(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const float value : FloatsOf(rows.row(row))) peaks[row] = std::max(peaks[row], std::abs(value));
  }
  std::vector<float> sorted = peaks;
  std::ranges::sort(sorted);
  std::vector<std::size_t> usual;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (peaks[row] <= kMostTimesTheUsual * sorted[sorted.size() / 2]) usual.push_back(row);
  }
  return rows.Pick(usual).Mean();
}

void ClassMeans::Add(std::span<const float> mean) {
  means_.insert(means_.end(), mean.begin(), mean.end());
  ++size_;
}

std::vector<std::size_t> ClassMeans::Nearest(std::span<const float> feature, std::size_t count) const {
  std::vector<double> squares(size_);
  SquaredDistances(feature, means_, feature.size(), squares);
  std::vector<std::size_t> order(size_);
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(count, size_));
  std::ranges::partial_sort(order, end, {},
                            [&](std::size_t index) { return std::pair(squares[index], index); });
  return {order.begin(), end};
}

std::vector<std::size_t> ClassMeans::RivalsOf(std::size_t index) const {
  const std::size_t width = means_.size() / size_;
  std::vector<std::size_t> rivals = Nearest(std::span(means_).subspan(index * width, width), kRivalCount + 1);
  std::erase(rivals, index);
  rivals.resize(std::min(rivals.size(), kRivalCount));
  return rivals;
}

}  // namespace hack
