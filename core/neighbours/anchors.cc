#include "core/neighbours/anchors.h"

#include <algorithm>
#include <cmath>
#include <utility>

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

std::pair<float, float> MeanAndDeviation(std::span<const Anchors> members, float Anchors::* anchor) {
  const auto count = static_cast<double>(members.size());
  double mean = 0;
  for (const Anchors& member : members) mean += member.*anchor / count;
  double squares = kUsualWeight * kUsualDeviation * kUsualDeviation;
  for (const Anchors& member : members) squares += std::pow(member.*anchor - mean, 2);
  return {mean, std::max(std::sqrt(squares / (count - 1 + kUsualWeight)), kLeastDeviation)};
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

AnchorScale ScaleOf(std::span<const Anchors> members) {
  const auto [remoteness, remoteness_deviation] = MeanAndDeviation(members, &Anchors::remoteness);
  const auto [contrast, contrast_deviation] = MeanAndDeviation(members, &Anchors::contrast);
  return {.mean = {remoteness, contrast}, .deviation = {remoteness_deviation, contrast_deviation}};
}

}  // namespace hack
