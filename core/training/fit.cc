#include "core/training/fit.h"

#include <algorithm>
#include <cmath>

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
  return spec.unlabelled ? AmongKinds(training) : AgainstRivals(training);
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
