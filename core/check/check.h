#pragma once

// Whether HACK's kernels are right on a device, and how fast they are there.

#include <ostream>
#include <string>

#include "core/training/fit.h"

namespace hack {

// Runs the kernels on `device` over small cases, against plain LibTorch on the CPU. On a GPU several classes
// train at once, as in a job. Returns what differs, or nothing if they agree. It throws if the GPU fails or
// has no room, and the process may then be unable to use it again.
std::string FindDisagreement(const Device& device, Engine engine = Engine::kFused);

// Prints the speed of training with `engine` and with the plain one, as many classes at a time as fit, up to
// `side_by_side`.
void PrintSpeeds(const Device& device, Engine engine, int side_by_side, std::ostream& out);

// A class of blurred spots at random places, for both of those.
FitProblem MadeUpProblem(const EncoderSpec& spec, int images, int epochs);

}  // namespace hack
