#pragma once

// Includes LibTorch: for core/ only. docs/method.md describes both recipes.

#include <functional>
#include <span>
#include <vector>

#include "core/training/trainer.h"

namespace hack {

// Of the anchored recipe.
inline constexpr float kLoyalty = 2;
inline constexpr int kFirstDealing = 2;  // counted from 0; then every other epoch

void TrainPaper(const Training& training);

using Measure = std::function<std::vector<Anchors>(const Features&)>;

// `anchors` are the members', and `measure` gives those of other images.
void TrainAnchored(const Training& training, std::span<const Anchors> anchors, const Measure& measure);

}  // namespace hack
