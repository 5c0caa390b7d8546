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

struct Trained {
  std::string weights;
  std::vector<Anchors> anchors;  // the members'
};

Trained AsPublished(const Training& training) {
  TrainPaper(training);
  return {training.weights.Save()};
}

Trained AgainstRivals(const Training& training) {
  const FitProblem& problem = training.problem;
  const Features bank = problem.members.Head(kBankSize);
  std::vector<Features> rival_banks(problem.rivals.size());
  std::ranges::transform(problem.rivals, rival_banks.begin(),
                         [](const Features& rival) { return rival.Head(kBankSize); });
  const auto measure = [&](const Features& images) { return MeasureAnchors(images, bank, rival_banks); };
  std::vector<Anchors> anchors = measure(problem.members);
  TrainAnchored(training, anchors, measure);
  return {training.weights.Save(), std::move(anchors)};
}

Trained AmongKinds(const Training& training) {
  const Features bank = training.problem.members.Head(kUnlabelledBankSize);
  const std::vector<Neighbourhood> members = FindNeighbours(training.problem.members, bank);
  const KindMap kinds(members, bank);
  std::vector<Anchors> anchors = kinds.AnchorsOf(members);
  TrainAnchored(training, anchors,
                [&](const Features& images) { return kinds.AnchorsOf(FindNeighbours(images, bank)); });
  return {kinds.AddTo(training.weights.Save()), std::move(anchors)};
}

FittedClass Fit(const FitProblem& problem, const Device& device, const FitProgress& progress,
                const CheckpointOffer& offer) {
  const EncoderSpec& spec = problem.options.encoder;
  if (problem.members.empty() || problem.members.size() != problem.particles.size() ||
      problem.members.shape() != spec.RowShape()) {
    throw Error(ErrorCode::kInvalid, "a class needs images of its encoder's shape, and a particle for each");
  }
  Generator generator(problem.options.seed, problem.class_name);
  Weights weights(generator, device);
  Network network(spec, weights);
  network.Adapt(InputsOf(problem.members), generator);
  const Training training{problem, network, weights, generator, progress, offer};
  const auto train = spec.unlabelled ? AmongKinds : AgainstRivals;
  Trained trained = spec.recipe == Recipe::kPaper ? AsPublished(training) : train(training);

  FittedClass fitted{.weights = std::move(trained.weights)};
  fitted.placements = ClassEncoder(spec, fitted.weights, device).Place(problem.members, trained.anchors);
  std::vector<double> norms(fitted.placements.size());
  std::ranges::transform(fitted.placements, norms.begin(), &Placement::norm);
  if (!std::ranges::all_of(norms, [](double norm) { return std::isfinite(norm); })) throw Diverged();
  if (spec.recipe == Recipe::kAnchored)
    fitted.outlier_threshold = OutlierThreshold(Percentiles(std::move(norms)));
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
