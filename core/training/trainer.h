#pragma once

// Includes LibTorch: for core/ only.

#include <functional>
#include <map>
#include <utility>

#include "core/encoders/network.h"
#include "core/errors/error.h"
#include "core/training/fit.h"
#include "core/training/optimiser.h"
#include "core/training/targets.h"

namespace hack {

// What a recipe works on.
struct Training {
  const FitProblem& problem;
  Network& network;
  const Weights& weights;
  Generator& generator;
  const FitProgress& progress;
  const CheckpointOffer& offer;

  int Epochs() const { return problem.options.schedule.EpochsFor(problem.members.size()); }
};

// When an epoch deals each batch's particles out again.
enum class Dealing : std::uint8_t { kNever, kBeforeEachStep, kAfterAllSteps };

// Runs a class's epochs. Its images and targets stay on the device, and the host waits once an epoch.
class Trainer {
 public:
  // `inputs` has the members, and then any negatives.
  Trainer(const Training& training, const at::Tensor& inputs, Targets targets, Optimiser::Rule rule);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  // In a new random order. Throws Diverged(). Steps that the problem's checkpoint holds are passed over, but
  // their orders are still drawn, which is how the generator finds its place again.
  void RunEpoch(int epoch, double rate, Dealing dealing);

 private:
  // Steps of one size and kind read their rows from one place, so that a graph of them can be replayed.
  struct Routine {
    at::Tensor rows;
    std::function<void()> run;
  };

  // All that steps change, by name. Writing to these changes the training.
  std::map<std::string, at::Tensor> State() const;
  std::string Checkpoint() const;
  void Restore(std::string_view checkpoint);

  std::int64_t NegativesFor(std::int64_t members) const;
  const Routine& RoutineFor(std::int64_t members, bool deals);
  void Step(const at::Tensor& rows, std::int64_t members, bool deals);

  const Training& training_;
  const Objective& objective_;
  at::Tensor inputs_;
  Targets targets_;
  Optimiser optimiser_;
  std::int64_t visits_ = 0;  // of members, by all steps so far
  std::map<std::pair<std::int64_t, bool>, Routine> routines_;
};

inline Error Diverged() { return {ErrorCode::kInvalid, "the training diverged; try a lower learning rate"}; }

}  // namespace hack
