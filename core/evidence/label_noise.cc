#include "core/evidence/label_noise.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hack {

LabelOdds OddsOf(std::span<const double> scores, std::span<const float> sizes, std::size_t given,
                 double sharpness) {
  constexpr double kNegligible = -30;
  const double top = std::ranges::max(scores);
  LabelOdds odds{
      .given = given, .other = given == 0 ? 1U : 0U, .own = std::exp(sharpness * (scores[given] - top))};
  double others_size = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (i == given) continue;
    if (scores[i] > scores[odds.other]) odds.other = i;
    if (const double exponent = sharpness * (scores[i] - top); exponent > kNegligible)
      odds.others += sizes[i] * std::exp(exponent);
    others_size += sizes[i];
  }
  odds.others /= others_size;
  return odds;
}

std::vector<float> EstimateNoise(std::span<const LabelOdds> images, std::size_t classes) {
  constexpr int kRounds = 40;
  constexpr double kWeightOfTheSet = 50;  // in images
  // A clean class must still be able to doubt a new image's label.
  constexpr double kLeastNoise = 0.01;
  constexpr double kMostNoise = 0.9;
  std::vector<double> counts(classes);
  for (const LabelOdds& image : images) ++counts[image.given];
  std::vector<float> noise(classes, 0.1F);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> wrong(classes);
    for (const LabelOdds& image : images) wrong[image.given] += 1 - image.Quality(noise[image.given]);
    const double overall = std::reduce(wrong.begin(), wrong.end()) / static_cast<double>(images.size());
    for (std::size_t i = 0; i < classes; ++i) {
      noise[i] = static_cast<float>(std::clamp(
          (wrong[i] + kWeightOfTheSet * overall) / (counts[i] + kWeightOfTheSet), kLeastNoise, kMostNoise));
    }
  }
  return noise;
}

}  // namespace hack
