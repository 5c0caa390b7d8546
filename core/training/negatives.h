#pragma once

#include "core/random/generator.h"
#include "core/training/fit.h"

namespace hack {

// Rivals' images, taken from each in turn, and as many spoiled ones. Never empty.
Features Negatives(const FitProblem& problem, Generator& generator);

}  // namespace hack
