#pragma once

#include "core/analysis/ranking.h"

namespace hack {

// The anchored recipe pushes what does not belong past this norm. Particles end at 1.99.
inline constexpr double kRimNorm = 3;

// The norm past which an image of the class is an outlier, for the anchored recipe.
double OutlierThreshold(const Percentiles& members);

}  // namespace hack
