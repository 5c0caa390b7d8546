#pragma once

// Whether HACK's kernels are right on a device, and how fast they are there.

#include <ostream>
#include <string>

#include "core/training/fit.h"

namespace hack {

// Runs the kernels on `device` over small cases, against plain LibTorch on the CPU. Returns what is wrong, or
// nothing if they agree.
std::string FindDisagreement(const Device& device);

// Prints that check, then the speed of training with each engine, `side_by_side` classes at a time. Returns
// whether the kernels agree.
bool PrintCheck(const Device& device, int side_by_side, std::ostream& out);

// A class of blurred spots at random places, for both of those.
FitProblem MadeUpProblem(const EncoderSpec& spec, int images, int epochs);

}  // namespace hack
