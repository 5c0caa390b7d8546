#include <ATen/ops/cat.h>

#include <algorithm>

#include "core/features/spoil.h"
#include "core/training/recipes.h"
#include "core/training/warm_start.h"

namespace hack {
namespace {

constexpr float kLoyalty = 2;
constexpr int kFirstDealing = 2;  // counted from 0; then every other epoch

// Rivals' images, taken from each in turn, and as many spoiled ones. A copy of a member is no negative.
Features Negatives(const FitProblem& problem, Generator& generator) {
  Features negatives(problem.members.shape());
  const auto offer = [&](const Features& from, std::size_t row) {
    if (!std::ranges::binary_search(problem.members.hashes(), from.hash(row))) negatives.Append(from, row);
  };
  for (std::size_t row = 0; row < kNegativesOfEachSort && negatives.size() < kNegativesOfEachSort; ++row) {
    for (const Features& rival : problem.rivals) {
      if (row < rival.size()) offer(rival, row);
    }
  }
  const Features spoiled = IsBackbone(problem.options.encoder.architecture)
                               ? problem.spoiled
                               : Spoil(problem.members, kNegativesOfEachSort, generator);
  for (std::size_t row = 0; row < spoiled.size(); ++row) offer(spoiled, row);
  // Nothing differs from the members, such as a lone vector of zeros. One negative keeps the loss defined.
  if (negatives.empty()) negatives.Append(problem.members, 0);
  return negatives;
}

std::vector<double> Sparseness(std::span<const Anchors> anchors, const AnchorScale& scale) {
  std::vector<double> sums(anchors.size());
  std::ranges::transform(anchors, sums.begin(), [&](const Anchors& member) {
    return member.remoteness / scale.deviation.remoteness + member.contrast / scale.deviation.contrast;
  });
  return sums;
}

}  // namespace

std::vector<Anchors> TrainAnchored(const Training& training) {
  const FitProblem& problem = training.problem;
  const Features bank = problem.members.Head(kBankSize);
  std::vector<Features> rival_banks(problem.rivals.size());
  std::ranges::transform(problem.rivals, rival_banks.begin(),
                         [](const Features& rival) { return rival.Head(kBankSize); });

  std::vector<Anchors> anchors = MeasureAnchors(problem.members, bank, rival_banks);
  const AnchorScale scale = ScaleOf(anchors);
  training.network.SetAnchorScale(scale);
  const Features negatives = Negatives(problem, training.generator);
  const at::Tensor standardised =
      at::cat({training.network.Standardised(anchors),
               training.network.Standardised(MeasureAnchors(negatives, bank, rival_banks))});
  const at::Tensor members = InputsOf(problem.members);
  const std::vector<Point> first =
      WarmStart(members, Sparseness(anchors, scale), problem.particles, training.generator);

  Trainer trainer(training, at::cat({members, InputsOf(negatives)}),
                  Targets(first, standardised, kLoyalty, training.weights.device()), Optimiser::Rule::kAdam);
  for (int epoch = 0; epoch < training.Epochs(); ++epoch) {
    trainer.RunEpoch(epoch, CosineRate(problem.options.schedule.learning_rate, 0, epoch, training.Epochs()),
                     epoch >= kFirstDealing && epoch % 2 == 0 ? Dealing::kAfterAllSteps : Dealing::kNever);
  }
  return anchors;
}

}  // namespace hack
