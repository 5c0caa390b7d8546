#pragma once

// Includes LibTorch: for core/ only.

#include "core/encoders/network.h"
#include "core/errors/error.h"
#include "core/training/fit.h"
#include "core/training/optimiser.h"
#include "core/training/targets.h"

namespace hack {

// A class's untrained network, and the generator that all of its training draws from.
struct Training {
  // The problem must outlast this. `dimensions` is the Network's.
  Training(const FitProblem& given, const Device& device, int dimensions = Network::kDiskDimensions);
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;

  const FitProblem& problem;
  Generator generator;
  Weights weights;
  Network network;
};

// When, in an epoch, each batch's particles are reassigned among its images.
enum class Reassigning : std::uint8_t { kNever, kBeforeEachStep, kAfterAllSteps };

// All that the recipes differ in, once the network is built. The experiments in tests/paper/ vary a recipe by
// changing its plan before it is run.
struct TrainingPlan {
  at::Tensor inputs;  // the members, and then any negatives
  Targets targets;
  Optimiser::Rule rule = Optimiser::Rule::kSgd;
  double last_rate = 0;  // where the cosine schedule ends
  Reassigning reassigning = Reassigning::kNever;
  int first_reassigning_epoch = 0;       // counted from 0; then every other one
  const Objective* objective = nullptr;  // if set, in place of the problem's engine
};

// Runs the epochs, from the problem's checkpoint if it has one. The inputs and targets stay on the device,
// and the host waits for it once an epoch. Throws Diverged().
void Train(Training& training, TrainingPlan plan, const FitProgress& progress, const CheckpointOffer& offer);

inline Error Diverged() { return {ErrorCode::kInvalid, "the training diverged; try a lower learning rate"}; }

}  // namespace hack
