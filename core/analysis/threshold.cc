#include "core/analysis/threshold.h"

#include <algorithm>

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

}  // namespace hack
