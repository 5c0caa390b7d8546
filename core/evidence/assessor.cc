#include "core/evidence/assessor.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/findings.h"

namespace hack {
namespace {

// A rare group lies in the ring between the particles and the outliers.
double NormInRareGroup(const Membership& member) {
  constexpr double kInnerEdge = 2;
  constexpr double kOuterEdge = kOutlierNorm - 0.1;
  return std::lerp(kInnerEdge, kOuterEdge, 1 / (1 + std::exp(-member.widths)));
}

// In the direction that the encoder gave, if it gave one.
Placement MovedTo(const Placement& placed, double norm) {
  const double radius = std::sqrt(placed.point.SquaredLength());
  const Point direction = radius > 0 ? Point{placed.point.x / radius, placed.point.y / radius} : Point{1, 0};
  return {ExpMap({direction.x * norm / 2, direction.y * norm / 2}).point, norm, placed.kind};
}

// The classes take turns, so that none needs to know how many groups the others have.
std::int64_t GroupNumber(const Membership& member, const Surroundings& around) {
  if (around.opinion == nullptr) return static_cast<std::int64_t>(member.index + 1);
  const std::span<const std::size_t> classes = around.opinion->classes();
  return static_cast<std::int64_t>(member.index * classes.size()) + 1 +
         (std::ranges::lower_bound(classes, around.number) - classes.begin());
}

void JudgeLabel(const LabelVerdict& label, const Surroundings& around, Results& results) {
  results.label_quality = label.quality;
  if (!label.IsWrong()) return;
  if (!results.findings.empty()) return SpareLabel(results);
  Add(results, Finding::kMislabelled);
  if (around.opinion->IsTrained(label.other)) results.suggested_class = around.witness(label.other).name;
}

}  // namespace

Assessor::Assessor(const EncoderSpec& spec, std::string_view weights, const Features& bank,
                   const Device& device)
    : encoder_(spec, weights, device),
      yardstick_(weights),
      groups_(weights, spec.RowShape()),
      kinds_(spec.unlabelled ? std::make_unique<KindMap>(weights, bank) : nullptr) {}

std::vector<Results> Assessor::Judge(const Features& images, std::span<const Clues> clues,
                                     const Surroundings& around, bool is_labelled) const {
  const std::vector<Placement> placements = encoder_.Place(images, AnchorsIn(clues));
  const std::vector<std::optional<Membership>> memberships = groups_.Find(images, clues);
  std::vector<Results> all(images.size());
  for (std::size_t row = 0; row < images.size(); ++row) {
    const std::optional<Membership>& member = memberships[row];
    const std::optional<LabelVerdict>& label = clues[row].label;
    const bool is_rare = member && member->is_rare && !yardstick_.HasLocalFlaw(clues[row]);
    const double norm =
        is_rare ? NormInRareGroup(*member) : yardstick_.NormOf(clues[row], placements[row].norm);
    Results& results = all[row] = ResultsAt(MovedTo(placements[row], norm));
    if (const std::optional<Regions>& regions = clues[row].regions)
      results.region_norm = std::min(norm, yardstick_.RegionNorm(regions->oddest));
    if (member) results.group = GroupNumber(*member, around);
    if (is_rare) Add(results, Finding::kRareGroup);
    if (norm > kOffTopicNorm) Add(results, Finding::kOffTopic);
    if (is_labelled && label) JudgeLabel(*label, around, results);
  }
  return all;
}

void MoveOutIfBlank(Results& results) {
  if (!Has(results, Finding::kBlank) || results.norm >= kOffTopicNorm) return;
  results.norm = std::lerp(kOffTopicNorm, results.norm, 0.1);
  const Point moved = MovedTo({results.point()}, results.norm).point;
  results.x = moved.x;
  results.y = moved.y;
}

}  // namespace hack
