#include "core/analysis/subsets.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <ranges>
#include <string>

#include "core/analysis/findings.h"
#include "core/errors/error.h"

namespace hack {
namespace {

using Places = std::vector<std::size_t>;

constexpr double kSuspectShare = 0.01;
// The log of how much likelier the least typical image is to be drawn than the most typical.
constexpr double kFullLean = 4;
// The share of a class that fits elsewhere, at which nothing is left of the lean.
constexpr double kFullOverlap = 0.01;
// Leaving out the doubted labels thins a class's border. The sound images that lie along it make up for that.
constexpr double kBorderWeight = 8;

bool FitsElsewhere(const Results& image) { return !image.suggested_class.empty(); }

bool IsSuspect(const Results& image) { return FitsElsewhere(image) || !image.findings.empty(); }

// From the most wanted: the sound images by rank, then the suspect ones, then copies. Returns how many are
// sound.
std::size_t SoundFirst(std::span<const Results> ranked, Places& places) {
  const auto copies =
      std::ranges::stable_partition(places, [&](std::size_t at) { return ranked[at].duplicate_of.empty(); });
  const auto distinct = static_cast<double>(places.size() - copies.size());
  const auto farthest = copies.begin() - static_cast<std::ptrdiff_t>(std::ceil(kSuspectShare * distinct));
  const auto suspects = std::ranges::stable_partition(places.begin(), farthest,
                                                      [&](std::size_t at) { return !IsSuspect(ranked[at]); });
  return suspects.begin() - places.begin();
}

// Where classes overlap, the atypical images are the ambiguous ones, and a classifier gains little from them.
double LeanOf(std::span<const Results> ranked) {
  const auto strays = static_cast<double>(std::ranges::count_if(ranked, FitsElsewhere));
  return kFullLean * std::max(0.0, 1 - strays / static_cast<double>(ranked.size()) / kFullOverlap);
}

std::vector<double> DrawWeights(std::span<const Results> ranked, const Places& places) {
  const double lean = LeanOf(ranked);
  std::vector<double> weights(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double doubt = 1 - ranked[places[i]].label_quality.value_or(1);
    weights[i] = std::exp(lean * static_cast<double>(i) / static_cast<double>(places.size())) *
                 (1 + kBorderWeight * doubt);
  }
  return weights;
}

// Each image's chance to be drawn. They grow with the weights, stop at 1, and add up to `count`.
std::vector<double> Chances(const std::vector<double>& weights, std::size_t count) {
  Places rising(weights.size());
  std::iota(rising.begin(), rising.end(), 0);
  std::ranges::stable_sort(rising, {}, [&](std::size_t i) { return weights[i]; });
  std::vector<double> chances(weights.size());
  double weight_left = std::reduce(weights.begin(), weights.end());
  auto draws_left = static_cast<double>(count);
  for (const std::size_t i : std::views::reverse(rising)) {
    chances[i] = std::clamp(draws_left * weights[i] / weight_left, 0.0, 1.0);
    weight_left -= weights[i];
    draws_left -= chances[i];
  }
  return chances;
}

// Indices of `places`, sector by sector round the disk, and by rank within each. A comb with few teeth for
// each sector would fall at the same ranks in all of them, so then each starts at a rank that `turning`
// draws.
Places Tour(std::span<const Results> ranked, const Places& places, std::size_t draws, Generator* turning) {
  const double sectors = std::ceil(2 * std::sqrt(draws));
  std::map<double, Places> by_sector;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Point point = ranked[places[i]].point();
    by_sector[std::floor(sectors * (std::atan2(point.y, point.x) / (2 * std::numbers::pi) + 0.5))].push_back(
        i);
  }
  Places tour;
  for (const auto& [sector, members] : by_sector) {
    const auto first = turning != nullptr && static_cast<double>(draws) <= 3 * sectors
                           ? turning->Below(std::ssize(members))
                           : 0;
    std::ranges::rotate_copy(members, members.begin() + first, std::back_inserter(tour));
  }
  return tour;
}

Places DrawFromBody(std::span<const Results> ranked, Places places, std::size_t count, Strategy strategy,
                    Generator& generator) {
  if (count == 0) return {};
  const std::size_t sound = SoundFirst(ranked, places);
  places.resize(std::max(sound, count));
  if (count >= sound) return places;

  // The chances lie end to end along the tour, and a comb with a tooth for each draw falls on them. So every
  // stretch of it gets its share, to within one.
  const std::vector<double> chances = Chances(DrawWeights(ranked, places), count);
  double to_next_tooth = std::lerp(1e-6, 1 - 1e-6, generator.Uniform());  // clear of the sum's rounding
  Places chosen;
  for (const std::size_t i :
       Tour(ranked, places, count, strategy == Strategy::kBalanced ? &generator : nullptr)) {
    to_next_tooth -= chances[i];
    if (to_next_tooth >= 0) continue;
    chosen.push_back(places[i]);
    to_next_tooth += 1;
  }
  return chosen;
}

// Each rare group gets its share first, and at least one image while the count lasts.
Places Balanced(std::span<const Results> ranked, std::size_t count, Strategy strategy, Generator& generator) {
  Places body;
  std::map<std::int64_t, Places> groups;
  for (std::size_t at = 0; at < ranked.size(); ++at) {
    const bool is_rare = Has(ranked[at], Finding::kRareGroup) && ranked[at].duplicate_of.empty();
    (is_rare ? groups[ranked[at].group.value_or(0)] : body).push_back(at);
  }
  Places chosen;
  for (const auto& [number, group] : groups) {
    const std::size_t share = (group.size() * count + ranked.size() - 1) / ranked.size();
    const std::size_t taken = std::min(share, count - chosen.size());
    for (std::size_t i = 0; i < taken; ++i) chosen.push_back(group[(2 * i + 1) * group.size() / (2 * taken)]);
  }
  std::ranges::copy(DrawFromBody(ranked, std::move(body), count - chosen.size(), strategy, generator),
                    std::back_inserter(chosen));
  return chosen;
}

}  // namespace

Strategy ParseStrategy(std::string_view name) {
  if (name == "balanced") return Strategy::kBalanced;
  if (name == "typical") return Strategy::kTypical;
  if (name == "atypical") return Strategy::kAtypical;
  if (name == "random") return Strategy::kRandom;
  throw Error(ErrorCode::kInvalid, "there is no strategy '" + std::string(name) +
                                       "'; the choices are balanced, typical, atypical and random");
}

Places SelectSubset(std::span<const Results> ranked, double fraction, Strategy strategy,
                    Generator& generator) {
  const std::size_t wanted = std::llround(fraction * static_cast<double>(ranked.size()));
  const std::size_t count = std::min(std::max<std::size_t>(wanted, 1), ranked.size());
  Places chosen(count);
  switch (strategy) {
    case Strategy::kBalanced:
    case Strategy::kFirstBalanced:
      chosen = Balanced(ranked, count, strategy, generator);
      break;
    case Strategy::kTypical:
      std::iota(chosen.begin(), chosen.end(), 0);
      break;
    case Strategy::kAtypical:
      std::iota(chosen.begin(), chosen.end(), ranked.size() - count);
      break;
    case Strategy::kRandom:
      std::copy_n(generator.Permutation(ranked.size()).begin(), count, chosen.begin());
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<std::int64_t> ShareOut(std::span<const std::int64_t> sizes, std::int64_t count) {
  std::int64_t total = std::reduce(sizes.begin(), sizes.end());
  if (count >= total) return {sizes.begin(), sizes.end()};
  Places open(sizes.size());
  std::iota(open.begin(), open.end(), 0);
  std::ranges::stable_sort(open, std::greater(), [&](std::size_t at) { return sizes[at]; });
  for (; std::ssize(open) > count; open.pop_back()) total -= sizes[open.back()];

  std::vector<std::int64_t> shares(sizes.size());
  for (; !open.empty() && sizes[open.back()] * count < total; open.pop_back()) {
    shares[open.back()] = 1;
    total -= sizes[open.back()];
    --count;
  }
  std::int64_t left = count;
  for (const std::size_t at : open) left -= shares[at] = sizes[at] * count / total;
  std::ranges::stable_sort(open, std::greater(), [&](std::size_t at) { return sizes[at] * count % total; });
  for (std::int64_t i = 0; i < left; ++i) ++shares[open[i]];
  return shares;
}

}  // namespace hack
