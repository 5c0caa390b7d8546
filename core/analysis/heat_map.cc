#include "core/analysis/heat_map.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace hack {

Regions RegionsOf(const HeatMap& map) {
  constexpr std::size_t kOddestCells = 3;
  std::vector<float> sorted = map.values;
  std::ranges::sort(sorted);
  const auto highest = std::span(sorted).last(std::min(kOddestCells, sorted.size()));
  return {std::accumulate(highest.begin(), highest.end(), 0.0) / static_cast<double>(highest.size()),
          sorted[sorted.size() / 2]};
}

PixelBox OddestBox(const HeatMap& map) {
  constexpr double kShareOfPeak = 0.55;  // of its height above the median
  const auto peak = static_cast<int>(std::ranges::max_element(map.values) - map.values.begin());
  const double least = std::lerp(RegionsOf(map).usual, double{map.values[peak]}, kShareOfPeak);
  std::vector<bool> is_taken(map.values.size());
  int left = map.columns;
  int top = map.rows;
  int right = 0;
  int bottom = 0;
  for (std::vector waiting{peak}; !waiting.empty();) {
    const int cell = waiting.back();
    waiting.pop_back();
    if (is_taken[cell] || map.values[cell] < least) continue;
    is_taken[cell] = true;
    const auto [y, x] = std::div(cell, map.columns);
    left = std::min(left, x);
    top = std::min(top, y);
    right = std::max(right, x + 1);
    bottom = std::max(bottom, y + 1);
    for (int row = std::max(y - 1, 0); row < std::min(y + 2, map.rows); ++row) {
      for (int column = std::max(x - 1, 0); column < std::min(x + 2, map.columns); ++column)
        waiting.push_back(row * map.columns + column);
    }
  }
  const auto [width, height] = map.picture;
  PixelBox box{left * width / map.columns, top * height / map.rows};
  box.width = (right * width + map.columns - 1) / map.columns - box.left;
  box.height = (bottom * height + map.rows - 1) / map.rows - box.top;
  return box;
}

}  // namespace hack
