#include "server/report/sectors.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace hack {

std::vector<Sector> SectorsOf(std::span<const ImageRecord> images) {
  constexpr double kTurn = 2 * std::numbers::pi;
  std::map<int, Sector> by_kind;
  for (const ImageRecord& image : images) {
    const Point point = image.results.point();
    const auto kind = static_cast<int>(image.results.kind.value_or(0));
    if (kind == 0) continue;
    const double angle = std::fmod(std::atan2(point.y, point.x) + kTurn, kTurn);
    Sector& sector = by_kind.emplace(kind, Sector{kind, angle, angle}).first->second;
    sector.begin = std::min(sector.begin, angle);
    sector.end = std::max(sector.end, angle);
    ++sector.images;
    sector.outliers += image.IsOutlier() ? 1 : 0;
  }
  std::vector<Sector> sectors;
  for (auto& [kind, sector] : by_kind) {
    sector.begin = sectors.empty() ? 0 : sectors.back().end = std::midpoint(sectors.back().end, sector.begin);
    sectors.push_back(sector);
  }
  if (!sectors.empty()) sectors.back().end = kTurn;
  return sectors;
}

}  // namespace hack
