#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>

#include "core/training/negatives.h"
#include "core/training/recipes.h"
#include "core/training/warm_start.h"

namespace hack {
namespace {

constexpr float kLoyalty = 2;
constexpr int kFirstReassigningEpoch = 2;

std::vector<double> Sparseness(std::span<const Anchors> anchors, const AnchorScale& scale) {
  std::vector<double> sums(anchors.size());
  std::ranges::transform(anchors, sums.begin(), [&](const Anchors& member) {
    return member.remoteness / scale.deviation.remoteness + member.contrast / scale.deviation.contrast;
  });
  return sums;
}

std::vector<Point> DirectionsOf(std::span<const Anchors> anchors) {
  std::vector<Point> directions(anchors.size());
  std::ranges::transform(anchors, directions.begin(), [](const Anchors& image) {
    return Point{std::cos(image.bearing.angle), std::sin(image.bearing.angle)};
  });
  return directions;
}

}  // namespace

Measure MeasureAgainstRivals(const FitProblem& problem) {
  std::vector<Features> rival_banks(problem.rivals.size());
  std::ranges::transform(problem.rivals, rival_banks.begin(),
                         [](const Features& rival) { return rival.Head(kBankSize); });
  return [bank = problem.members.Head(kBankSize), rival_banks = std::move(rival_banks)](
             const Features& images) { return MeasureAnchors(images, bank, rival_banks); };
}

TrainingPlan AnchoredPlan(Training& training, std::span<const Anchors> anchors, const Measure& measure) {
  const FitProblem& problem = training.problem;
  const bool unlabelled = problem.options.encoder.unlabelled;
  const AnchorScale scale = ScaleOf(anchors);
  training.network.SetAnchorScale(scale);
  const Features negatives =
      problem.has_negatives ? Negatives(problem, training.generator) : Features(problem.members.shape());
  std::vector<Anchors> all = measure(negatives);
  all.insert(all.begin(), anchors.begin(), anchors.end());

  const at::Tensor members = InputsOf(problem.members);
  const std::vector<double> sparseness = Sparseness(anchors, scale);
  // An image cannot leave its bearing, so a particle at another angle would only pull it inward.
  Targets targets(
      unlabelled ? AlongDirections(DirectionsOf(anchors), sparseness, problem.particles)
                 : WarmStart(PrincipalHeadings(members, training.generator), sparseness, problem.particles),
      training.network.Standardised(all), kLoyalty, training.weights.device());
  if (unlabelled) targets.directions = ToTensor(DirectionsOf(all), training.weights.device());

  return {.inputs = at::cat({members, InputsOf(negatives)}),
          .targets = std::move(targets),
          .rule = Optimiser::Rule::kAdam,
          // Reassigning among kinds would let one take the others' share of the centre.
          .reassigning = unlabelled ? Reassigning::kNever : Reassigning::kAfterAllSteps,
          .first_reassigning_epoch = kFirstReassigningEpoch};
}

}  // namespace hack
