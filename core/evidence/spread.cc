#include "core/evidence/spread.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/analysis/ranking.h"

namespace hack {

Spread SpreadOf(std::vector<double> values, double widths) {
  constexpr double kFirstShare = 0.55;
  constexpr double kLeastWidth = 0.02;  // as a share of the middle
  const Percentiles all(std::move(values));
  const std::span<const double> sorted = all.norms();
  const auto steps = static_cast<double>(std::max<std::size_t>(sorted.size(), 2) - 1);
  for (double count = std::ceil(kFirstShare * static_cast<double>(sorted.size()));;) {
    const double share = (count - 1) / steps;
    const double middle = all.Quantile(0.5 * share);
    const Spread spread{middle, std::max({all.Quantile(0.84 * share) - middle, kLeastWidth * middle, 1e-30})};
    const auto within =
        static_cast<double>(std::ranges::upper_bound(sorted, spread.At(widths)) - sorted.begin());
    if (within <= count) return spread;
    count = within;
  }
}

Spread Broadened(Spread spread) { return {spread.middle, std::max(spread.width, spread.middle / 5)}; }

Spread SpreadOfRegions(std::vector<double> oddest) {
  const double least_share = std::max(0.04, 0.6 / static_cast<double>(oddest.size()));
  const Spread spread = SpreadOf(std::move(oddest));
  const double middle = std::max(spread.middle, 1.0);
  return {middle, std::max(spread.width, least_share * middle)};
}

}  // namespace hack
