#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/analysis/results.h"
#include "core/device/device.h"
#include "core/features/features.h"
#include "core/geometry/packing.h"
#include "core/neighbours/anchors.h"
#include "core/training/options.h"

namespace hack {

// What computes the loss and reassigns the particles: HACK's kernels, whose steps a GPU replays from graphs;
// the same with no graphs; or LibTorch's operations.
enum class Engine : std::uint8_t { kFused, kFusedWithoutGraphs, kPlain };

// How a class's steps are computed.
struct Stepping {
  Engine engine = Engine::kFused;
  // Each batch goes through the network in this many parts, which saves memory and costs a second forward
  // pass. The loss and the assignment still see the whole batch, so only batch norms give another result.
  int parts = 1;
};

// Gives the anchors of any images.
using Measure = std::function<std::vector<Anchors>(const Features&)>;

// One class to train. Every set of rows is in hash order and holds no copies, so the result does not
// depend on the order or the names of the files.
struct FitProblem {
  TrainingOptions options;
  std::string class_name;
  Features members;
  std::vector<Features> rivals;  // the first RivalSampleSize() rows of each; unused by the paper recipe
  Packing particles;             // one for each member
  Features spoiled;  // a backbone's features of spoiled images; for other encoders they are made here
  Stepping stepping;
  std::string checkpoint;  // of this same problem, to go on from; empty to start

  // For a screened class, whose bank is not simply its first members: their anchors, and the way to others'.
  std::vector<Anchors> anchors;
  Measure measure;
  bool has_negatives = true;
};

struct FittedClass {
  std::string weights;                      // safetensors, for ClassEncoder
  std::vector<Results> results;             // one for each member
  std::optional<double> outlier_threshold;  // none for the paper recipe
  bool has_collapsed = false;  // nearly all members have one norm, or lie to one side of the disk
};

// Called after each step with the share done. It may throw to stop the training.
using FitProgress = std::function<void(double)>;

// Called after each step too, with a function that makes a checkpoint. Going on from one gives the result of
// a run that never stopped.
using CheckpointOffer = std::function<void(const std::function<std::string()>&)>;

// Throws Error if the problem is inconsistent or the training diverges.
FittedClass FitClass(const FitProblem& problem, const Device& device, const FitProgress& progress,
                     const CheckpointOffer& offer = {});

}  // namespace hack
