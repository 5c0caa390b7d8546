#include <algorithm>

#include "core/analysis/threshold.h"
#include "core/features/spoil.h"
#include "core/training/disk_tensors.h"
#include "core/training/optimiser.h"
#include "core/training/recipes.h"
#include "core/training/targets.h"
#include "core/training/warm_start.h"

namespace hack {
namespace {

constexpr double kLoyalty = 2;
constexpr double kHingeWeight = 0.5;
constexpr int kFirstReassignment = 3;  // counted from 0; then every other epoch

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
  const at::Device device = training.weights.device();
  const Features bank = problem.members.Head(kBankSize);
  std::vector<Features> rival_banks(problem.rivals.size());
  std::ranges::transform(problem.rivals, rival_banks.begin(),
                         [](const Features& rival) { return rival.Head(kBankSize); });

  std::vector<Anchors> anchors = MeasureAnchors(problem.members, bank, rival_banks);
  const AnchorScale scale = ScaleOf(anchors);
  training.network.SetAnchorScale(scale);
  const Batch members = Batch::Of(problem.members, anchors, device);
  const Features pool = Negatives(problem, training.generator);
  const Batch negatives = Batch::Of(pool, MeasureAnchors(pool, bank, rival_banks), device);

  Targets targets(WarmStart(members, Sparseness(anchors, scale), problem.particles, training.generator),
                  kLoyalty);
  Adam adam(training.weights.Trainable());
  training.ForEachBatch([&](int epoch, std::span<const std::int64_t> rows) {
    std::vector<std::int64_t> drawn(rows.size() / 2 + 1);
    std::ranges::generate(drawn, [&] { return training.generator.Below(pool.size()); });
    const at::Tensor tangents =
        training.network.Tangents(members.Rows(rows).Join(negatives.Rows(drawn)), Mode::kTraining);
    const at::Tensor points = ExpMap(tangents.slice(0, 0, std::ssize(rows)));
    if (epoch >= kFirstReassignment && epoch % 2 == 1) targets.Reassign(rows, ToPoints(points));
    const at::Tensor pull = Distances(points, ToTensor(targets.Of(rows), device)).mean();
    const at::Tensor push =
        at::rsub(2 * Lengths(tangents.slice(0, std::ssize(rows))), kRimNorm).relu().mean();
    (pull + kHingeWeight * push).backward();
    adam.Step(CosineRate(problem.options.schedule.learning_rate, 0, epoch, training.Epochs()));
  });
  return anchors;
}

}  // namespace hack
