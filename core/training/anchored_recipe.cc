#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>

#include "core/training/negatives.h"
#include "core/training/recipes.h"
#include "core/training/warm_start.h"

namespace hack {
namespace {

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

void TrainAnchored(const Training& training, std::span<const Anchors> anchors, const Measure& measure) {
  const FitProblem& problem = training.problem;
  const bool unlabelled = problem.options.encoder.unlabelled;
  const AnchorScale scale = ScaleOf(anchors);
  training.network.SetAnchorScale(scale);
  const Features negatives = Negatives(problem, training.generator);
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

  Trainer trainer(training, at::cat({members, InputsOf(negatives)}), std::move(targets),
                  Optimiser::Rule::kAdam);
  for (int epoch = 0; epoch < training.Epochs(); ++epoch) {
    // Dealing among kinds would let one take the others' share of the centre.
    const bool deals = !unlabelled && epoch >= kFirstDealing && epoch % 2 == 0;
    trainer.RunEpoch(epoch, CosineRate(problem.options.schedule.learning_rate, 0, epoch, training.Epochs()),
                     deals ? Dealing::kAfterAllSteps : Dealing::kNever);
  }
}

}  // namespace hack
