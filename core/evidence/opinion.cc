#include "core/evidence/opinion.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/encoders/inference.h"
#include "core/encoders/saved_values.h"
#include "core/evidence/label_noise.h"
#include "core/evidence/opinion_parts.h"
#include "core/neighbours/neighbours.h"

namespace hack {

at::Tensor Resemblance(const Features& images, const Features& landmarks, double bandwidth) {
  constexpr double kFaintest = 30;  // a smaller likeness would be slow to multiply, and says no more
  at::Tensor likeness = at::empty({std::ssize(images), std::ssize(landmarks)});
  auto* next = likeness.data_ptr<float>();
  ForEachQuery(images, landmarks, SIZE_MAX, [&](std::size_t, std::span<const double> squares) {
    for (const double square : squares)
      *next++ = std::exp(-static_cast<float>(std::min(square / bandwidth, kFaintest)));
  });
  return likeness;
}

void LeaveOut(std::span<double> scores, std::size_t label, double leverage) {
  if (label < scores.size()) scores[label] -= leverage;
  for (double& score : scores) score /= 1 - leverage;
}

// Here a class is its place in `numbers`.
struct Opinion::Parts {
  Features landmarks;
  double bandwidth = 1;
  double sharpness = 1;
  std::vector<std::size_t> numbers;
  std::vector<float> sizes;
  std::vector<float> trained;
  std::vector<float> noise;
  at::Tensor weights;  // float64, so that an image's scores do not depend on its batch
  std::vector<InputHash> hashes;
  std::vector<float> labels;
  std::vector<float> leverages;

  std::size_t PlaceOf(std::size_t number) const {
    const auto found = std::ranges::lower_bound(numbers, number);
    RequireIntact(found != numbers.end() && *found == number, opinion_tensors::kNumbers);
    return found - numbers.begin();
  }

  // Visits each image's scores for the classes `among`, or for all if that is empty.
  void ForEachImage(const Features& images, const std::vector<std::int64_t>& among,
                    const std::function<void(std::span<const double>)>& visit) const {
    constexpr std::size_t kImagesAtOnce = 256;
    Infer(Device(), [&] {
      const at::Tensor columns = (among.empty() ? weights : weights.index_select(0, at::tensor(among))).t();
      for (std::size_t first = 0; first < images.size(); first += kImagesAtOnce) {
        std::vector<std::size_t> rows(std::min(kImagesAtOnce, images.size() - first));
        std::iota(rows.begin(), rows.end(), first);
        const at::Tensor all =
            Resemblance(images.Pick(rows), landmarks, bandwidth).to(at::kDouble).mm(columns);
        for (const std::size_t row : rows) {
          const std::span<double> scores(all.data_ptr<double>() + (row - first) * all.size(1), all.size(1));
          LeaveOutIfFitted(scores, images.hash(row), among);
          visit(scores);
        }
      }
    });
  }

  void LeaveOutIfFitted(std::span<double> scores, const InputHash& hash,
                        const std::vector<std::int64_t>& among) const {
    const auto found = std::ranges::lower_bound(hashes, hash);
    if (found == hashes.end() || *found != hash) return;
    const auto label = static_cast<std::int64_t>(labels[found - hashes.begin()]);
    LeaveOut(scores, among.empty() ? label : std::ranges::find(among, label) - among.begin(),
             leverages[found - hashes.begin()]);
  }
};

Opinion::Opinion(std::string_view safetensors, FeatureShape shape) {
  namespace names = opinion_tensors;
  TensorViews tensors = ReadSafetensors(safetensors);
  const auto read = [&](const char* name, std::size_t count, float least, float most) {
    std::vector<float> values = FloatsIn(tensors, name);
    const auto fits = [&](float value) { return value >= least && value <= most; };
    RequireIntact(values.size() == count && std::ranges::all_of(values, fits), name);
    return values;
  };
  const std::size_t classes = FloatsIn(tensors, names::kNumbers).size();
  const std::span<const std::uint8_t> hashes = tensors[names::kFittedHashes].bytes;
  const std::vector<float> settings = read(names::kSettings, 2, 1e-30F, 1e38F);
  auto parts = std::make_unique<Parts>(Parts{.landmarks = RowsIn(tensors, names::kLandmarks, shape),
                                             .bandwidth = settings[0],
                                             .sharpness = settings[1],
                                             .sizes = read(names::kSizes, classes, 1, 1e12F),
                                             .trained = read(names::kTrained, classes, 0, 1),
                                             .noise = read(names::kNoise, classes, 1e-3F, 0.99F)});
  for (const float number : read(names::kNumbers, classes, 0, 1e9F))
    parts->numbers.push_back(static_cast<std::size_t>(number));
  RequireIntact(
      classes >= 2 && std::ranges::is_sorted(parts->numbers) && std::ranges::max(parts->trained) > 0,
      names::kNumbers);
  parts->weights = at::tensor(read(names::kWeights, classes * parts->landmarks.size(), -1e9F, 1e9F))
                       .view({-1, std::ssize(parts->landmarks)})
                       .to(at::kDouble);
  parts->hashes.resize(hashes.size() / sizeof(InputHash));
  for (std::size_t i = 0; i < parts->hashes.size(); ++i)
    std::copy_n(&hashes[i * sizeof(InputHash)], sizeof(InputHash), parts->hashes[i].begin());
  parts->labels = read(names::kFittedLabels, parts->hashes.size(), 0, static_cast<float>(classes - 1));
  parts->leverages = read(names::kFittedLeverages, parts->hashes.size(), 0, 0.999F);
  parts_ = std::move(parts);
}

Opinion::~Opinion() = default;

std::span<const std::size_t> Opinion::classes() const { return parts_->numbers; }

bool Opinion::IsTrained(std::size_t number) const { return parts_->trained[parts_->PlaceOf(number)] > 0; }

void Opinion::RequireFits(std::span<const ClassPart> parts) const {
  std::vector<std::size_t> banked;
  for (std::size_t number = 0; number < parts.size(); ++number) {
    if (!parts[number].has_bank) continue;
    banked.push_back(number);
    RequireIntact(IsTrained(number) == parts[number].is_trained, opinion_tensors::kTrained);
  }
  RequireIntact(banked == parts_->numbers, opinion_tensors::kNumbers);
}

std::vector<LabelVerdict> Opinion::Judge(const Features& images, std::size_t given,
                                         std::span<const std::size_t> rivals) const {
  const std::size_t place = parts_->PlaceOf(given);
  std::vector<std::int64_t> among;
  std::vector<float> sizes = parts_->sizes;
  if (!rivals.empty()) {
    among.push_back(static_cast<std::int64_t>(place));
    for (const std::size_t rival : rivals) among.push_back(static_cast<std::int64_t>(parts_->PlaceOf(rival)));
    sizes.resize(among.size());
    std::ranges::transform(among, sizes.begin(), [&](std::int64_t each) { return parts_->sizes[each]; });
  }
  const double least = parts_->sizes[place] < kFewestToDoubt ? 0.5 : 0;
  std::vector<LabelVerdict> verdicts;
  parts_->ForEachImage(images, among, [&](std::span<const double> scores) {
    const LabelOdds odds = OddsOf(scores, sizes, among.empty() ? place : 0, parts_->sharpness);
    verdicts.push_back({.support = scores[odds.given],
                        .quality = std::max(odds.Quality(parts_->noise[place]), least),
                        .other = parts_->numbers[among.empty() ? odds.other : among[odds.other]]});
  });
  return verdicts;
}

std::vector<std::size_t> Opinion::Choose(const Features& images) const {
  std::vector<double> priors(parts_->sizes.size());
  std::ranges::transform(parts_->sizes, parts_->trained, priors.begin(),
                         [](float size, float trained) { return trained > 0 ? std::log(size) : -INFINITY; });
  std::vector<std::size_t> chosen;
  std::vector<double> odds(priors.size());
  parts_->ForEachImage(images, {}, [&](std::span<const double> scores) {
    std::ranges::transform(scores, priors, odds.begin(),
                           [&](double score, double prior) { return parts_->sharpness * score + prior; });
    chosen.push_back(parts_->numbers[std::ranges::max_element(odds) - odds.begin()]);
  });
  return chosen;
}

}  // namespace hack
