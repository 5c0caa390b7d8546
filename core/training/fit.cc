#include "core/training/fit.h"

#include <algorithm>
#include <cmath>

#include "core/analysis/threshold.h"
#include "core/encoders/class_encoder.h"
#include "core/errors/error.h"
#include "core/gpu/gpu.h"
#include "core/training/recipes.h"

namespace hack {

namespace {

FittedClass Fit(const FitProblem& problem, const Device& device, const FitProgress& progress,
                const CheckpointOffer& offer) {
  const EncoderSpec& spec = problem.options.encoder;
  if (problem.members.empty() || problem.members.size() != problem.particles.size() ||
      problem.members.shape() != spec.RowShape()) {
    throw Error(ErrorKind::kInvalid, "a class needs images of its encoder's shape, and a particle for each");
  }
  Generator generator(problem.options.seed, problem.class_name);
  Weights weights(generator, device);
  Network network(spec, weights);
  network.Adapt(InputsOf(problem.members), generator);
  const Training training{problem, network, weights, generator, progress, offer};
  std::vector<Anchors> anchors;
  if (spec.recipe == Recipe::kPaper) {
    TrainPaper(training);
  } else {
    anchors = TrainAnchored(training);
  }

  FittedClass fitted{.weights = weights.Save()};
  fitted.placements = ClassEncoder(spec, fitted.weights, device).Place(problem.members, anchors);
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
