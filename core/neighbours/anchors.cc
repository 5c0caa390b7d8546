#include "core/neighbours/anchors.h"

#include <algorithm>
#include <cmath>

namespace hack {
namespace {

constexpr double kLeastDistance = 1e-6;
constexpr double kLeastDeviation = 0.02;
// A few images say little about a class's spread, so it is blended with a usual one, which weighs as much
// as two images. The anchors are logarithms, so this holds in any unit.
constexpr double kUsualDeviation = 0.2;
constexpr double kUsualWeight = 2;

double LogDistance(const Neighbourhood& neighbourhood) {
  return std::log(std::max(neighbourhood.MeanDistance(), kLeastDistance));
}

Moments MomentsOfAnchor(std::span<const Anchors> members, float Anchors::* anchor) {
  std::vector<double> values(members.size());
  std::ranges::transform(members, values.begin(), anchor);
  return MomentsOf(values);
}

}  // namespace

Anchors AnchorsFrom(const Neighbourhood& own, const Neighbourhood& rivals) {
  const double remoteness = LogDistance(own);
  const double contrast = rivals.distances().empty() ? 0 : remoteness - LogDistance(rivals);
  return {static_cast<float>(remoteness), static_cast<float>(contrast)};
}

std::vector<Anchors> MeasureAnchors(const Features& queries, const Features& bank,
                                    std::span<const Features> rival_banks) {
  const std::vector<Neighbourhood> own = FindNeighbours(queries, bank);
  std::vector<Neighbourhood> rivals(queries.size());
  for (const Features& rival_bank : rival_banks) {
    const std::vector<Neighbourhood> found = FindNeighbours(queries, rival_bank);
    for (std::size_t i = 0; i < found.size(); ++i) rivals[i].Merge(found[i]);
  }
  std::vector<Anchors> anchors(queries.size());
  std::ranges::transform(own, rivals, anchors.begin(), AnchorsFrom);
  return anchors;
}

Moments MomentsOf(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const double value : values) mean += value / count;
  double squares = kUsualWeight * kUsualDeviation * kUsualDeviation;
  for (const double value : values) squares += std::pow(value - mean, 2);
  return {static_cast<float>(mean),
          static_cast<float>(std::max(std::sqrt(squares / (count - 1 + kUsualWeight)), kLeastDeviation))};
}

AnchorScale ScaleOf(std::span<const Anchors> members) {
  const auto [remoteness, remoteness_deviation] = MomentsOfAnchor(members, &Anchors::remoteness);
  const auto [contrast, contrast_deviation] = MomentsOfAnchor(members, &Anchors::contrast);
  return {.mean = {remoteness, contrast}, .deviation = {remoteness_deviation, contrast_deviation}};
}

}  // namespace hack
