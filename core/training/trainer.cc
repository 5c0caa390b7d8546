#include "core/training/trainer.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

#include "core/encoders/polar_head.h"
#include "core/gpu/gpu.h"

namespace hack {
namespace {

constexpr const char* kVisits = "visits";

}  // namespace

Trainer::Trainer(const Training& training, const at::Tensor& inputs, Targets targets, Optimiser::Rule rule)
    : training_(training),
      objective_(training.problem.engine == Engine::kFused ? FusedObjective() : PlainObjective()),
      inputs_(inputs.to(training.weights.device())),
      targets_(std::move(targets)),
      optimiser_(training.weights.Trainable(), rule) {
  if (!training.problem.checkpoint.empty()) Restore(training.problem.checkpoint);
}

std::map<std::string, at::Tensor> Trainer::State() const {
  std::map<std::string, at::Tensor> state = training_.weights.tensors();
  for (const at::Tensor& tensor : optimiser_.State())
    state["optimiser." + std::to_string(state.size())] = tensor;
  state["targets.particles"] = targets_.particles;
  state["targets.points"] = targets_.points;
  return state;
}

// Safetensors of each tensor's bytes.
std::string Trainer::Checkpoint() const {
  std::map<std::string, at::Tensor> state = State();
  state[kVisits] = at::tensor(visits_);
  TensorViews views;
  for (auto& [name, tensor] : state) {
    tensor = tensor.detach().cpu().contiguous();
    views[name] = {"U8",
                   {static_cast<std::int64_t>(tensor.nbytes())},
                   {static_cast<const std::uint8_t*>(tensor.const_data_ptr()), tensor.nbytes()}};
  }
  return WriteSafetensors(views);
}

void Trainer::Restore(std::string_view checkpoint) {
  std::map<std::string, at::Tensor> state = State();
  state[kVisits] = at::tensor(visits_);
  const TensorViews saved = ReadSafetensors(checkpoint);
  for (const auto& [name, tensor] : state) {
    const auto found = saved.find(name);
    if (found == saved.end() || found->second.bytes.size() != tensor.nbytes())
      throw Error(ErrorCode::kCorrupt, "the checkpoint does not fit the class: " + name + " differs");
    const at::Tensor on_host = at::empty(tensor.sizes(), tensor.scalar_type());
    std::ranges::copy(found->second.bytes, static_cast<std::uint8_t*>(on_host.data_ptr()));
    tensor.detach().copy_(on_host);
  }
  visits_ = state[kVisits].item<std::int64_t>();
}

std::int64_t Trainer::NegativesFor(std::int64_t members) const {
  return inputs_.size(0) > targets_.particles.size(0) ? members / 2 + 1 : 0;
}

void Trainer::Step(const at::Tensor& rows, std::int64_t members, bool deals) {
  at::Tensor outputs = training_.network.Outputs(inputs_.index_select(0, rows), Mode::kTraining);
  if (targets_.directions.defined())
    outputs = at::cat({targets_.directions.index_select(0, rows), outputs.slice(1, kLift)}, 1);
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

  const std::int64_t done = visits_ - epoch * count;
  if (done > count) return;
  at::Tensor rows = at::tensor(plan).to(inputs_.device());
  optimiser_.SetRate(rate);
  for (std::int64_t begin = 0; begin < count; begin += batch_size) {
    const Routine& routine = RoutineFor(size_at(begin), dealing == Dealing::kBeforeEachStep);
    routine.rows.copy_(rows.slice(0, 0, routine.rows.size(0)));
    rows = rows.slice(0, routine.rows.size(0));
    if (begin < done) continue;
    routine.run();
    visits_ += size_at(begin);
    const double share = static_cast<double>(begin + size_at(begin)) / static_cast<double>(count);
    training_.progress((epoch + share) / training_.Epochs());
    if (training_.offer) training_.offer([this] { return Checkpoint(); });
  }
  if (dealing == Dealing::kAfterAllSteps)
    objective_.Reassign(at::tensor(order).to(inputs_.device()), batch_size, targets_);
  if (!targets_.points.isfinite().all().item<bool>()) throw Diverged();
}

}  // namespace hack
