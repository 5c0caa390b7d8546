#include "core/kinds/kind_map.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "core/analysis/ranking.h"
#include "core/encoders/saved_values.h"
#include "core/errors/error.h"
#include "core/kinds/graph.h"

namespace hack {
namespace {

constexpr const char* kKinds = "kinds.of_rows";
constexpr const char* kAngles = "kinds.angles_of_rows";
constexpr const char* kMedians = "kinds.medians";
constexpr const char* kInnerDeviations = "kinds.inner_deviations";
constexpr const char* kOuterDeviations = "kinds.outer_deviations";

Error Misfit() { return {ErrorCode::kCorrupt, "the model's kinds are missing, or do not fit its bank"}; }

// Links weigh by rank, so that dense kinds and sparse ones count alike.
Graph GraphOf(std::span<const Neighbourhood> rows) {
  Graph graph(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    double rank = 0;
    for (const std::size_t other : rows[row].rows()) {
      graph[other][row] = graph[row][other] += 1 / (1 + ++rank);
    }
  }
  return graph;
}

}  // namespace

KindMap::KindMap(std::span<const Neighbourhood> members, const Features& bank) : angles_(bank.size()) {
  const Graph graph = GraphOf(members.first(bank.size()));
  // A group with no more rows than an image has neighbours is strays, and no kind.
  const std::vector<std::size_t> communities = FindCommunities(graph, kNeighbours + 1);
  kinds_.assign(communities.begin(), communities.end());

  std::vector<std::vector<Anchors>> by_kind(std::ranges::max(communities) + 1);
  for (const Neighbourhood& member : members)
    by_kind[BearingOf(member).kind - 1].push_back(AnchorsFrom(member, {}));
  // A sector is as wide as its share of the members, and has one share more, so that none is empty.
  const double share = 2 * std::numbers::pi / static_cast<double>(members.size() + by_kind.size());
  std::vector<double> edges{0};
  for (const std::vector<Anchors>& anchors : by_kind) {
    edges.push_back(edges.back() + share * static_cast<double>(anchors.size() + 1));
    AddScale(anchors.empty() ? std::vector{AnchorsFrom(members[0], {})} : anchors);
  }
  const std::vector<double> places = LineUp(graph, communities);
  for (std::size_t row = 0; row < bank.size(); ++row)
    angles_[row] = std::lerp(edges[communities[row]], edges[communities[row] + 1], places[row]);
}

void KindMap::AddScale(std::span<const Anchors> kind) {
  // Of a normal distribution. A kind's outliers would widen its standard deviation, and hide in it.
  constexpr double kDeviationsToATenth = 1.28;
  constexpr double kDeviationsToAQuarter = 0.674;
  std::vector<double> values(kind.size());
  std::ranges::transform(kind, values.begin(), &Anchors::remoteness);
  const Percentiles remoteness(std::move(values));
  const double median = remoteness.Quantile(0.5);
  const double least = ScaleOf(kind).deviation.remoteness / 4;
  medians_.push_back(median);
  inner_deviations_.push_back(std::max((median - remoteness.Quantile(0.1)) / kDeviationsToATenth, least));
  outer_deviations_.push_back(std::max((remoteness.Quantile(0.75) - median) / kDeviationsToAQuarter, least));
}

KindMap::KindMap(std::string_view safetensors, const Features& bank) {
  const TensorViews tensors = ReadSafetensors(safetensors);
  kinds_ = FloatsIn(tensors, kKinds);
  angles_ = FloatsIn(tensors, kAngles);
  medians_ = FloatsIn(tensors, kMedians);
  inner_deviations_ = FloatsIn(tensors, kInnerDeviations);
  outer_deviations_ = FloatsIn(tensors, kOuterDeviations);
  if (kinds_.empty() || medians_.empty()) throw Misfit();
  const auto fits = [&](const std::vector<float>& deviations) {
    return deviations.size() == medians_.size() && std::ranges::min(deviations) > 1e-3;
  };
  const auto [first, last] = std::ranges::minmax(kinds_);
  if (kinds_.size() != bank.size() || angles_.size() != bank.size() || first < 0 ||
      last >= static_cast<float>(medians_.size()) || !fits(inner_deviations_) || !fits(outer_deviations_)) {
    throw Misfit();
  }
}

std::string KindMap::AddTo(std::string_view safetensors) const {
  return Joined(safetensors, {{kKinds, ViewOf(kinds_)},
                              {kAngles, ViewOf(angles_)},
                              {kMedians, ViewOf(medians_)},
                              {kInnerDeviations, ViewOf(inner_deviations_)},
                              {kOuterDeviations, ViewOf(outer_deviations_)}});
}

// A neighbour's vote falls to almost nothing at the last one's distance, so the bearing does not jump when
// two neighbours change places.
Bearing KindMap::BearingOf(const Neighbourhood& image) const {
  constexpr double kLeastVote = 1e-9;
  struct Tally {
    double votes = 0;
    double angles = 0;
  };
  if (image.rows().empty()) return {static_cast<int>(kinds_[0]) + 1, angles_[0]};
  std::map<int, Tally> tallies;
  for (std::size_t i = 0; i < image.rows().size(); ++i) {
    const double vote = image.distances().back() - image.distances()[i] + kLeastVote;
    Tally& tally = tallies[static_cast<int>(kinds_[image.rows()[i]])];
    tally.votes += vote;
    tally.angles += vote * angles_[image.rows()[i]];
  }
  const auto& [kind, tally] =
      *std::ranges::max_element(tallies, {}, [](auto& each) { return each.second.votes; });
  return {kind + 1, tally.angles / tally.votes};
}

std::vector<Anchors> KindMap::AnchorsOf(std::span<const Neighbourhood> images) const {
  std::vector<Anchors> anchors(images.size());
  std::ranges::transform(images, anchors.begin(), [&](const Neighbourhood& image) {
    const Bearing bearing = BearingOf(image);
    const float beyond = AnchorsFrom(image, {}).remoteness - medians_[bearing.kind - 1];
    const float deviation = (beyond < 0 ? inner_deviations_ : outer_deviations_)[bearing.kind - 1];
    return Anchors{.remoteness = beyond / deviation, .bearing = bearing};
  });
  return anchors;
}

}  // namespace hack
