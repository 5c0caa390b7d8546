#pragma once

#include <optional>
#include <vector>

#include "core/analysis/ranking.h"

namespace hack {

// The anchored recipe pushes what does not belong past this norm. Particles end at 1.99.
inline constexpr double kRimNorm = 3;

// The norm past which an image of the class is an outlier, for the anchored recipe.
double OutlierThreshold(const Percentiles& members);

// The norm of an image that nothing has learnt from, and the chance that it is a good one.
struct HeldOutNorm {
  double norm = 0;
  double weight = 1;
};

// The least of the norms that a good new image passes with a chance of at most `rate`. With too few images to
// say, there is none.
std::optional<double> FalseAlarmThreshold(std::vector<HeldOutNorm> images, double rate);

}  // namespace hack
