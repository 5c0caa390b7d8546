#include "core/analysis/threshold.h"

#include <algorithm>

namespace hack {

// A fence as far beyond the 90th percentile as that is beyond the median. A varied class spills farther
// past its particles and gets more room, while a few bad images move neither percentile. The bounds keep
// the fence in the gap between the particles and the rim, for a class that is tiny or very dirty.
double OutlierThreshold(const Percentiles& members) {
  constexpr double kLowest = 2.6;
  return std::clamp(2 * members.Quantile(0.9) - members.Quantile(0.5), kLowest, kRimNorm);
}

}  // namespace hack
