#include "core/analysis/threshold.h"

#include <algorithm>
#include <functional>

namespace hack {

// A fence beyond the 90th percentile, in proportion to how far that is beyond the median. A varied class
// spills farther past its particles and gets more room, while a few bad images move neither percentile.
// The bounds keep the fence between the particles and the rim, for a class that is tiny or very dirty.
double OutlierThreshold(const Percentiles& members) {
  constexpr double kReach = 0.75;
  constexpr double kLowest = 2.6;
  const double outer = members.Quantile(0.9);
  return std::clamp(outer + kReach * (outer - members.Quantile(0.5)), kLowest, kRimNorm);
}

// The new image counts as one more among them, which could take any place in their order.
std::optional<double> FalseAlarmThreshold(std::vector<HeldOutNorm> images, double rate) {
  double total = 1;
  for (const HeldOutNorm& image : images) total += image.weight;
  std::ranges::sort(images, std::greater(), &HeldOutNorm::norm);
  std::optional<double> threshold;
  double beyond = 1;
  for (const HeldOutNorm& image : images) {
    if (beyond > rate * total) break;
    threshold = image.norm;
    beyond += image.weight;
  }
  return threshold;
}

}  // namespace hack
