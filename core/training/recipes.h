#pragma once

// Includes LibTorch: for core/ only. docs/method.md describes both recipes.

#include <vector>

#include "core/training/trainer.h"

namespace hack {

void TrainPaper(const Training& training);

// Returns the members' anchors.
std::vector<Anchors> TrainAnchored(const Training& training);

}  // namespace hack
