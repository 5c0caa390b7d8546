#include "core/training/trainer.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

#include "core/gpu/gpu.h"

namespace hack {

Trainer::Trainer(const Training& training, const at::Tensor& inputs, Targets targets, Optimiser::Rule rule)
    : training_(training),
      objective_(training.problem.engine == Engine::kFused ? FusedObjective() : PlainObjective()),
      inputs_(inputs.to(training.weights.device())),
      targets_(std::move(targets)),
      optimiser_(training.weights.Trainable(), rule) {}

std::int64_t Trainer::NegativesFor(std::int64_t members) const {
  return inputs_.size(0) > targets_.particles.size(0) ? members / 2 + 1 : 0;
}

void Trainer::Step(const at::Tensor& rows, std::int64_t members, bool deals) {
  const at::Tensor outputs = training_.network.Outputs(inputs_.index_select(0, rows), Mode::kTraining);
  const StepRows step{outputs.detach().contiguous(), rows, members};
  objective_.Place(step, targets_);
  if (deals) objective_.Reassign(rows.slice(0, 0, members), static_cast<int>(members), targets_);
  outputs.backward(objective_.Gradient(step, targets_));
  optimiser_.Step();
}

const Trainer::Routine& Trainer::RoutineFor(std::int64_t members, bool deals) {
  Routine& routine = routines_[{members, deals}];
  if (routine.run) return routine;
  routine.rows = at::empty(members + NegativesFor(members), inputs_.options().dtype(at::kLong));
  routine.run = [this, rows = routine.rows, members, deals] { Step(rows, members, deals); };
  if (inputs_.is_cuda() && training_.problem.engine == Engine::kFused)
    routine.run = gpu::Replaying(routine.run);
  return routine;
}

void Trainer::RunEpoch(int epoch, double rate, Dealing dealing) {
  const std::int64_t count = targets_.particles.size(0);
  const int batch_size = training_.problem.options.schedule.batch_size;
  const auto size_at = [&](std::int64_t begin) { return std::min<std::int64_t>(batch_size, count - begin); };
  const std::vector<std::int64_t> order = training_.generator.Permutation(count);
  std::vector<std::int64_t> plan;
  for (std::int64_t begin = 0; begin < count; begin += batch_size) {
    std::copy_n(&order[begin], size_at(begin), std::back_inserter(plan));
    std::generate_n(std::back_inserter(plan), NegativesFor(size_at(begin)),
                    [&] { return count + training_.generator.Below(inputs_.size(0) - count); });
  }

  at::Tensor rows = at::tensor(plan).to(inputs_.device());
  optimiser_.SetRate(rate);
  for (std::int64_t begin = 0; begin < count; begin += batch_size) {
    const Routine& routine = RoutineFor(size_at(begin), dealing == Dealing::kBeforeEachStep);
    routine.rows.copy_(rows.slice(0, 0, routine.rows.size(0)));
    rows = rows.slice(0, routine.rows.size(0));
    routine.run();
    const double share = static_cast<double>(begin + size_at(begin)) / static_cast<double>(count);
    training_.progress((epoch + share) / training_.Epochs());
  }
  if (dealing == Dealing::kAfterAllSteps)
    objective_.Reassign(at::tensor(order).to(inputs_.device()), batch_size, targets_);
  if (!targets_.points.isfinite().all().item<bool>()) throw Diverged();
}

}  // namespace hack
