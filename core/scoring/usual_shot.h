#pragma once

#include <string>
#include <string_view>

#include "core/analysis/shots.h"

namespace hack {

// A class keeps what is usual for its shots beside its weights.
std::string WithUsualShot(std::string_view weights, const UsualShot& usual);

// Weights that have none give one that finds no fault. Throws Error if it is damaged.
UsualShot UsualShotIn(std::string_view weights);

}  // namespace hack
