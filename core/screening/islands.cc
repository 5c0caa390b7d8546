#include "core/screening/islands.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "core/analysis/ranking.h"
#include "core/evidence/yardstick.h"
#include "core/search/nearest.h"

namespace hack {
namespace {

// In widths of the body: how far out a member of a group lies, and how much nearer to its fellows.
constexpr double kApartWidths = 2.5;
constexpr std::size_t kFewestInAGroup = 5;
constexpr std::size_t kGroupBankSize = 32;
constexpr std::size_t kMostGroups = 64;

// With pixels in [0, 1], and less a member of the body, so that the search keeps its digits.
std::vector<float> CentredValues(const Features& rows, const Features& centre) {
  const std::vector<float> origin = centre.Mean();
  std::vector<float> values(rows.size() * origin.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float value =
        rows.shape().IsVector() ? FloatsOf(rows.bytes())[i] : static_cast<float>(rows.bytes()[i]) / 255;
    values[i] = std::clamp(value - origin[i % origin.size()], -1e15F, 1e15F);
  }
  return values;
}

std::vector<Rows> FindIslands(const MeasuredClass& measured, const Rows& outside) {
  const std::size_t central = *std::ranges::min_element(
      measured.distinct, {}, [&](std::size_t row) { return measured.clues[row].from_class; });
  const std::vector<float> values =
      CentredValues(measured.members.Pick(outside), measured.members.Pick({&central, 1}));
  const std::vector<std::vector<Hit>> hits =
      FindNearest(values, values, measured.members.shape().Values(), kNeighbours + 1);
  std::vector<Rows> links(outside.size());
  for (std::size_t i = 0; i < outside.size(); ++i) {
    const double line = measured.clues[outside[i]].from_class - kApartWidths * measured.body.width;
    for (const Hit& hit : hits[i]) {
      if (std::pow(hit.distance, 2) <= line) links[i].push_back(hit.row);
    }
    if (links[i].size() < kFewestInAGroup) links[i].clear();
  }
  std::vector<Rows> islands = ConnectedParts(links);
  std::erase_if(islands, [](const Rows& island) { return island.size() < kFewestInAGroup; });
  for (Rows& island : islands) {
    for (std::size_t& row : island) row = outside[row];
  }
  return islands;
}

double MedianClue(const MeasuredClass& measured, const Rows& rows, double Clues::* clue) {
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), [&](std::size_t row) { return measured.clues[row].*clue; });
  return Percentiles(std::move(values)).Quantile(0.5);
}

// What is far from every class can still be a kind of this one, if its images are as alike as the body's and
// it is too large to be an accident, or too small a part of the class for a sample to hold it.
bool IsRareKind(const MeasuredClass& measured, std::size_t size, const Spread& within) {
  constexpr std::size_t kMany = 100;
  constexpr std::size_t kRareOneIn = 100;
  // Its bank is far sparser than the class's.
  constexpr double kAlikeWidths = 6;
  return measured.body.Widths(within.middle) <= kAlikeWidths &&
         (size >= kMany || (size > kNeighbours && size * kRareOneIn < measured.distinct.size()));
}

// An island that other classes have too is made of wrong labels, or of dirt that was spread over them.
std::optional<Group> GroupOf(const MeasuredClass& measured, const Rows& island,
                             const RivalSamples& rival_samples) {
  const Features rows = measured.members.Pick(island);
  Group group{.bank = rows.Head(kGroupBankSize)};
  std::vector<double> squares(rows.size());
  std::ranges::transform(FindNeighbours(rows, group.bank), squares.begin(), SquaredMean);
  group.spread = Broadened(SpreadOf(std::move(squares)));
  group.spread.width = std::max(group.spread.width, measured.body.width / 2);

  const double from_all = MedianClue(measured, island, &Clues::from_all);
  const double alike = std::lerp(group.spread.middle, MedianClue(measured, island, &Clues::from_class), 0.25);
  if (from_all < alike || UsualSquareTo(group.bank, rival_samples(), kFewestInAGroup - 1) < alike)
    return std::nullopt;
  group.is_rare =
      measured.topic.Widths(from_all) <= kOffTopicWidths || IsRareKind(measured, island.size(), group.spread);
  return group;
}

}  // namespace

GroupMap FindGroups(const MeasuredClass& measured, const RivalSamples& rival_samples) {
  const double edge = measured.body.At(kApartWidths);
  Rows outside;
  std::ranges::copy_if(measured.distinct, std::back_inserter(outside),
                       [&](std::size_t row) { return measured.clues[row].from_class > edge; });
  std::vector<Group> groups;
  for (const Rows& island : FindIslands(measured, outside)) {
    if (std::optional<Group> group = GroupOf(measured, island, rival_samples))
      groups.push_back(std::move(*group));
    if (groups.size() == kMostGroups) break;
  }
  // A group's nearest members lie a little within the line that found the others.
  return {std::move(groups), measured.body.At(kApartWidths - 1)};
}

}  // namespace hack
