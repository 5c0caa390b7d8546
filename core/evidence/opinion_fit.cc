// Kernel ridge regression on the labels, over each image's likeness to some landmarks. What it would say of
// an image had that been left out has a closed form, so one fit gives held-out scores for all.

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/encoders/saved_values.h"
#include "core/evidence/label_noise.h"
#include "core/evidence/opinion.h"
#include "core/evidence/opinion_parts.h"
#include "core/neighbours/neighbours.h"

namespace hack {
namespace {

constexpr std::size_t kMostLandmarks = 1024;
constexpr double kBandwidthInMedians = 2;  // of the squared distance between two landmarks
constexpr double kJitter = 1e-3;           // keeps alike landmarks apart
constexpr double kRidge = 0.5;
constexpr double kMostClassWeight = 10;
// The log-odds that a usual winning score stands for. Fitting it to the labels would take people's mistakes,
// which fall on the hard images, for the classifier's own doubt.
constexpr double kWinningLogOdds = 10.5;
// An opinion that beats chance by less than this share has less say, and none if the classes look alike.
constexpr double kFullSkill = 0.4;
constexpr std::int64_t kFitRowsAtOnce = 1024;

// One from each class in turn.
Features ChooseLandmarks(std::span<const LabelledSample> samples) {
  Features landmarks(samples.front().rows.shape());
  for (std::size_t row = 0; row < kMostLandmarks; ++row) {
    for (const LabelledSample& sample : samples) {
      if (row < sample.rows.size()) landmarks.Append(sample.rows, row);
      if (landmarks.size() == kMostLandmarks) return landmarks;
    }
  }
  return landmarks;
}

float BandwidthOf(const Features& landmarks) {
  std::vector<double> pairs;
  ForEachQuery(landmarks, landmarks, SIZE_MAX, [&](std::size_t query, std::span<const double> squares) {
    pairs.insert(pairs.end(), squares.begin(), squares.begin() + static_cast<std::ptrdiff_t>(query));
  });
  const auto median = pairs.begin() + std::ssize(pairs) / 2;
  std::ranges::nth_element(pairs, median);
  return static_cast<float>(std::clamp(kBandwidthInMedians * *median, 1e-30, 1e37));
}

// W, such that W' (matrix + added I) W = I.
at::Tensor Whitening(const at::Tensor& matrix, double added) {
  const at::Tensor identity = at::eye(matrix.size(0), at::kDouble);
  const at::Tensor lower = at::linalg_cholesky(matrix.to(at::kDouble) + added * identity);
  return at::linalg_solve_triangular(lower, identity, /*upper=*/false).t().to(at::kFloat);
}

std::vector<float> ToFloats(const at::Tensor& tensor) {
  const at::Tensor values = tensor.to(at::kFloat).contiguous();
  return {values.const_data_ptr<float>(), values.const_data_ptr<float>() + values.numel()};
}

class Regression {
 public:
  // Each class weighs alike. An image that is not `kept` weighs nothing.
  Regression(const at::Tensor& design, std::span<const std::int64_t> labels, std::int64_t classes,
             const std::vector<bool>& kept)
      : design_(design), labels_(labels) {
    std::vector<double> counts(classes);
    for (std::size_t i = 0; i < labels.size(); ++i) counts[labels[i]] += kept[i] ? 1 : 0;
    const double usual = std::reduce(counts.begin(), counts.end()) / static_cast<double>(classes);
    std::vector<float> shares(labels.size());
    for (std::size_t i = 0; i < labels.size(); ++i)
      shares[i] = kept[i] ? static_cast<float>(std::min(usual / counts[labels[i]], kMostClassWeight)) : 0;

    const at::Tensor weighed = design * at::tensor(shares).unsqueeze(1);
    const at::Tensor root = Whitening(weighed.t().mm(design), kRidge);
    const at::Tensor sums =
        at::zeros({classes, design.size(1)})
            .index_add_(0, at::tensor(at::ArrayRef(labels.data(), labels.size())), weighed);
    weights_ = sums.mm(root).mm(root.t());
    leverages_ = ToFloats((design.mm(root).square_().sum(1) * at::tensor(shares)).clamp_max(0.99));
  }

  // Calls visit(label, scores) for each image, with the scores that it gets when it is left out.
  void ForEachHeldOut(const std::function<void(std::size_t, std::span<const double>)>& visit) const {
    for (std::int64_t first = 0; first < design_.size(0); first += kFitRowsAtOnce) {
      const at::Tensor some =
          design_.slice(0, first, first + kFitRowsAtOnce).mm(weights_.t()).to(at::kDouble);
      for (std::int64_t i = 0; i < some.size(0); ++i) {
        const std::span<double> scores(some.data_ptr<double>() + i * some.size(1), some.size(1));
        LeaveOut(scores, labels_[first + i], leverages_[first + i]);
        visit(labels_[first + i], scores);
      }
    }
  }

  const at::Tensor& weights() const { return weights_; }
  const std::vector<float>& leverages() const { return leverages_; }

 private:
  at::Tensor design_;
  std::span<const std::int64_t> labels_;
  at::Tensor weights_;  // a row for each class
  std::vector<float> leverages_;
};

// From 0 for an opinion that agrees with the labels no more than chance would, to 1.
double SayOf(const Regression& regression, std::span<const LabelledSample> samples) {
  const auto classes = static_cast<double>(samples.size());
  double agreement = 0;
  regression.ForEachHeldOut([&](std::size_t label, std::span<const double> scores) {
    if (scores[label] == std::ranges::max(scores))
      agreement += 1 / (classes * static_cast<double>(samples[label].rows.size()));
  });
  return std::clamp((classes * agreement - 1) / (classes - 1) / kFullSkill, 0.01, 1.0);
}

struct Doubts {
  float sharpness = 0;
  std::vector<float> noise;  // for each class
  std::vector<bool> kept;    // for each image: whether its label seems right
};

Doubts DoubtsOf(const Regression& regression, std::span<const float> sizes, double say) {
  const auto count = static_cast<double>(regression.leverages().size());
  double winning = 0;
  regression.ForEachHeldOut(
      [&](std::size_t, std::span<const double> scores) { winning += std::ranges::max(scores) / count; });
  Doubts doubts{.sharpness = static_cast<float>(say * kWinningLogOdds / std::max(winning, 0.02))};
  std::vector<LabelOdds> odds;
  regression.ForEachHeldOut([&](std::size_t label, std::span<const double> scores) {
    odds.push_back(OddsOf(scores, sizes, label, doubts.sharpness));
  });
  doubts.noise = EstimateNoise(odds, sizes.size());
  for (const LabelOdds& image : odds) {
    doubts.kept.push_back(sizes[image.given] < kFewestToDoubt ||
                          !LabelVerdict{.quality = image.Quality(doubts.noise[image.given])}.IsWrong());
  }
  return doubts;
}

}  // namespace

std::size_t Opinion::SampleSize(std::size_t classes) {
  constexpr std::size_t kUsualRows = 16'384;
  constexpr std::size_t kMostRows = 131'072;
  return std::max(kUsualRows / classes, std::clamp<std::size_t>(kMostRows / classes, 2, 32));
}

// It is fitted twice, the second time without the labels that the first fit doubts.
std::string Opinion::Fit(std::span<const LabelledSample> samples) {
  namespace names = opinion_tensors;
  const Features landmarks = ChooseLandmarks(samples);
  const float bandwidth = BandwidthOf(landmarks);
  const at::Tensor whitening = Whitening(Resemblance(landmarks, landmarks, bandwidth), kJitter);
  std::vector<at::Tensor> likenesses;
  std::vector<std::int64_t> labels;
  std::vector<InputHash> hashes;
  std::vector<float> numbers;
  std::vector<float> sizes;
  std::vector<float> trained;
  for (const LabelledSample& sample : samples) {
    likenesses.push_back(Resemblance(sample.rows, landmarks, bandwidth));
    labels.insert(labels.end(), sample.rows.size(), std::ssize(numbers));
    hashes.insert(hashes.end(), sample.rows.hashes().begin(), sample.rows.hashes().end());
    numbers.push_back(static_cast<float>(sample.number));
    sizes.push_back(static_cast<float>(sample.members));
    trained.push_back(sample.is_trained ? 1 : 0);
  }
  const at::Tensor design = at::cat(std::exchange(likenesses, {})).mm(whitening);

  const Regression first(design, labels, std::ssize(samples), std::vector(labels.size(), true));
  const double say = SayOf(first, samples);
  const Regression second(design, labels, std::ssize(samples), DoubtsOf(first, sizes, say).kept);
  const Doubts doubts = DoubtsOf(second, sizes, say);

  std::vector<std::size_t> order(hashes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t row) -> const InputHash& { return hashes[row]; });
  std::vector<std::uint8_t> fitted_hashes;
  std::vector<float> fitted_labels;
  std::vector<float> leverages;
  for (const std::size_t row : order) {
    fitted_hashes.insert(fitted_hashes.end(), hashes[row].begin(), hashes[row].end());
    fitted_labels.push_back(static_cast<float>(labels[row]));
    leverages.push_back(second.leverages()[row]);
  }
  const std::vector<float> weights = ToFloats(second.weights().mm(whitening.t()));
  const std::vector<float> settings{bandwidth, doubts.sharpness};
  TensorViews tensors{{names::kSettings, ViewOf(settings)},
                      {names::kNumbers, ViewOf(numbers)},
                      {names::kSizes, ViewOf(sizes)},
                      {names::kTrained, ViewOf(trained)},
                      {names::kNoise, ViewOf(doubts.noise)},
                      {names::kWeights, ViewOf(weights)},
                      {names::kFittedHashes, {"U8", {std::ssize(fitted_hashes)}, fitted_hashes}},
                      {names::kFittedLabels, ViewOf(fitted_labels)},
                      {names::kFittedLeverages, ViewOf(leverages)}};
  AddRows(tensors, names::kLandmarks, landmarks);
  return WriteSafetensors(tensors);
}

}  // namespace hack
