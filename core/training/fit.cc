#include "core/training/fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/analysis/threshold.h"
#include "core/encoders/class_encoder.h"
#include "core/errors/error.h"
#include "core/gpu/gpu.h"
#include "core/kinds/kind_map.h"
#include "core/training/recipes.h"

namespace hack {
namespace {

// A recipe's plan, and what else the trained class needs from the recipe.
struct Preparation {
  TrainingPlan plan;
  std::vector<Anchors> anchors;  // the members'
  std::optional<KindMap> kinds;  // of an unlabelled class
};

Preparation AgainstRivals(Training& training) {
  const Measure measure = MeasureAgainstRivals(training.problem);
  std::vector<Anchors> anchors = measure(training.problem.members);
  TrainingPlan plan = AnchoredPlan(training, anchors, measure);
  return {std::move(plan), std::move(anchors)};
}

Preparation AmongKinds(Training& training) {
  const Features bank = training.problem.members.Head(kUnlabelledBankSize);
  const std::vector<Neighbourhood> members = FindNeighbours(training.problem.members, bank);
  KindMap kinds(members, bank);
  std::vector<Anchors> anchors = kinds.AnchorsOf(members);
  TrainingPlan plan = AnchoredPlan(training, anchors, [&](const Features& images) {
    return kinds.AnchorsOf(FindNeighbours(images, bank));
  });
  return {std::move(plan), std::move(anchors), std::move(kinds)};
}

Preparation PrepareRecipe(Training& training) {
  const EncoderSpec& spec = training.problem.options.encoder;
  if (spec.recipe == Recipe::kPaper) return {PaperPlan(training)};
  if (const FitProblem& problem = training.problem; problem.measure)
    return {AnchoredPlan(training, problem.anchors, problem.measure), problem.anchors};
  return spec.unlabelled ? AmongKinds(training) : AgainstRivals(training);
}

// The particles' norms span 1.3 between these two shares, and their directions cancel.
// The particles lie all round the centre, and so do the members of a fit that has worked.
bool LieToOneSide(std::span<const Results> members) {
  std::vector<double> angles;
  for (const Results& member : members) {
    const double angle = std::atan2(member.y, member.x);
    angles.insert(angles.end(), {angle, angle + 2 * std::numbers::pi});
  }
  std::ranges::sort(angles);
  const std::size_t most = members.size() * 9 / 10;
  for (std::size_t first = 0; first < members.size(); ++first) {
    if (angles[first + most] - angles[first] < std::numbers::pi) return true;
  }
  return false;
}

bool HasCollapsed(std::span<const Results> members) {
  constexpr std::size_t kFewestToTell = 10;
  constexpr double kLeastSpan = 0.02;
  if (members.size() < kFewestToTell) return false;
  const Percentiles norms(NormsOf(members));
  return norms.Quantile(0.9) - norms.Quantile(0.1) < kLeastSpan ||
         (!members.front().kind && LieToOneSide(members));
}

FittedClass Fit(const FitProblem& problem, const Device& device, const FitProgress& progress,
                const CheckpointOffer& offer) {
  const EncoderSpec& spec = problem.options.encoder;
  if (problem.members.empty() || problem.members.size() != problem.particles.size() ||
      problem.members.shape() != spec.RowShape()) {
    throw Error(ErrorCode::kInvalid, "a class needs images of its encoder's shape, and a particle for each");
  }
  Training training(problem, device);
  Preparation prepared = PrepareRecipe(training);
  Train(training, std::move(prepared.plan), progress, offer);

  FittedClass fitted{.weights = training.weights.Save()};
  if (prepared.kinds) fitted.weights = prepared.kinds->AddTo(fitted.weights);
  const std::vector<Placement> placements =
      ClassEncoder(spec, fitted.weights, device).Place(problem.members, prepared.anchors);
  if (!std::ranges::all_of(placements, [](const Placement& placed) { return std::isfinite(placed.norm); }))
    throw Diverged();
  fitted.results = RankClass(placements);
  fitted.has_collapsed = HasCollapsed(fitted.results);
  if (spec.recipe == Recipe::kAnchored)
    fitted.outlier_threshold = OutlierThreshold(Percentiles(NormsOf(fitted.results)));
  return fitted;
}

}  // namespace

FittedClass FitClass(const FitProblem& problem, const Device& device, const FitProgress& progress,
                     const CheckpointOffer& offer) {
  if (!device.cuda) return Fit(problem, device, progress, offer);
  FittedClass fitted;
  gpu::OnOwnStream(device.index, [&] { fitted = Fit(problem, device, progress, offer); });
  return fitted;
}

}  // namespace hack
