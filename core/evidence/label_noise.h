#pragma once

#include <cstddef>
#include <span>
#include <vector>

// From a classifier's scores to the chance that a label is right. Classes are counted from 0.

namespace hack {

// How well an image's given class, and all the others together, account for it.
struct LabelOdds {
  std::size_t given = 0;
  std::size_t other = 0;  // the likeliest of the others
  double own = 1;
  double others = 0;

  // `noise` is the share of wrong labels in the given class.
  double Quality(double noise) const { return (1 - noise) * own / ((1 - noise) * own + noise * others); }
};

// `sizes` are the classes'. Scores are multiplied by `sharpness`, and then count as log-likelihoods.
LabelOdds OddsOf(std::span<const double> scores, std::span<const float> sizes, std::size_t given,
                 double sharpness);

// The share of wrong labels in each class, by expectation-maximisation. A small class leans on the whole set.
std::vector<float> EstimateNoise(std::span<const LabelOdds> images, std::size_t classes);

}  // namespace hack
