#include "core/analysis/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace hack {

std::vector<std::size_t> Ranks(std::span<const double> norms) {
  std::vector<std::size_t> order(norms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return norms[index]; });
  std::vector<std::size_t> ranks(norms.size());
  for (std::size_t place = 0; place < order.size(); ++place) ranks[order[place]] = place + 1;
  return ranks;
}

Percentiles::Percentiles(std::vector<double> norms) : norms_(std::move(norms)) { std::ranges::sort(norms_); }

double Percentiles::Typicality(double norm) const {
  constexpr double kSameNorm = 1e-5;  // an image's norm moves by less than this from batch to batch
  const auto farther = norms_.end() - std::ranges::upper_bound(norms_, norm + kSameNorm);
  const auto not_nearer = norms_.end() - std::ranges::lower_bound(norms_, norm - kSameNorm);
  return static_cast<double>(farther + not_nearer) / static_cast<double>(2 * norms_.size());
}

double Percentiles::Quantile(double share) const {
  const double position = share * static_cast<double>(norms_.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(norms_[below], norms_[std::min(below + 1, norms_.size() - 1)],
                   position - std::floor(position));
}

std::vector<double> NormsOf(std::span<const Results> images) {
  std::vector<double> norms(images.size());
  std::ranges::transform(images, norms.begin(), &Results::norm);
  return norms;
}

std::vector<Results> RankClass(std::span<const Placement> placements) {
  std::vector<Results> images(placements.size());
  std::ranges::transform(placements, images.begin(), ResultsAt);
  AddRanks(images);
  return images;
}

void AddRanks(std::span<Results> images) {
  const std::vector<double> norms = NormsOf(images);
  const std::vector<std::size_t> ranks = Ranks(norms);
  const Percentiles percentiles(norms);
  for (std::size_t i = 0; i < images.size(); ++i) {
    images[i].rank = ranks[i];
    images[i].typicality = percentiles.Typicality(norms[i]);
  }
}

}  // namespace hack
