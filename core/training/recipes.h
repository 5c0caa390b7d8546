#pragma once

// Includes LibTorch: for core/ only. docs/method.md describes both recipes.

#include <span>
#include <vector>

#include "core/training/trainer.h"

namespace hack {

TrainingPlan PaperPlan(Training& training);

// By the banks of the class and of its rivals.
Measure MeasureAgainstRivals(const FitProblem& problem);

// `anchors` are the members'. It also sets the network's scale for them.
TrainingPlan AnchoredPlan(Training& training, std::span<const Anchors> anchors, const Measure& measure);

}  // namespace hack
