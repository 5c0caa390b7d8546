#include "core/training/trainer.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "core/gpu/gpu.h"
#include "core/head/polar_head.h"

namespace hack {
namespace {

constexpr const char* kVisits = "visits";

class Trainer {
 public:
  Trainer(Training& training, TrainingPlan plan, const FitProgress& progress, const CheckpointOffer& offer);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  // In a new random order. Steps that the problem's checkpoint holds are passed over, but their orders are
  // still drawn, which brings the generator back to the state that it had.
  void RunEpoch(int epoch, int epochs);

 private:
  // Steps that do the same work read their rows from one place, so that a graph of them can be replayed.
  struct Routine {
    at::Tensor rows;
    std::function<void()> run;
  };

  // All that steps change, by name. Writing to these changes the training.
  std::map<std::string, at::Tensor> State() const;
  std::string Checkpoint() const;
  void Restore(std::string_view checkpoint);

  Reassigning ReassigningIn(int epoch) const;
  std::int64_t NegativesFor(std::int64_t members) const;
  const Routine& RoutineFor(std::int64_t members, bool reassigns);
  at::Tensor Outputs(const at::Tensor& rows) const;
  at::Tensor GradientOf(const StepRows& step, bool reassigns) const;
  void Step(const at::Tensor& rows, std::int64_t members, bool reassigns);

  Training& training_;
  const TrainingPlan plan_;
  const FitProgress& progress_;
  const CheckpointOffer& offer_;
  const Objective& objective_;
  const at::Tensor inputs_;  // the plan's, on the device
  Optimiser optimiser_;
  std::int64_t visits_ = 0;  // of members, by all steps so far
  std::map<std::pair<std::int64_t, bool>, Routine> routines_;
};

const Objective& ObjectiveOf(Engine engine) {
  return engine == Engine::kPlain ? PlainObjective() : FusedObjective();
}

Trainer::Trainer(Training& training, TrainingPlan plan, const FitProgress& progress,
                 const CheckpointOffer& offer)
    : training_(training),
      plan_(std::move(plan)),
      progress_(progress),
      offer_(offer),
      objective_(plan_.objective != nullptr ? *plan_.objective
                                            : ObjectiveOf(training.problem.stepping.engine)),
      inputs_(plan_.inputs.to(training.weights.device())),
      optimiser_(training.weights.Trainable(), plan_.rule) {
  if (!training.problem.checkpoint.empty()) Restore(training.problem.checkpoint);
}

std::map<std::string, at::Tensor> Trainer::State() const {
  std::map<std::string, at::Tensor> state = training_.weights.tensors();
  for (const at::Tensor& tensor : optimiser_.State())
    state["optimiser." + std::to_string(state.size())] = tensor;
  state["targets.particles"] = plan_.targets.particles;
  state["targets.points"] = plan_.targets.points;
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

Reassigning Trainer::ReassigningIn(int epoch) const {
  const int since_first = epoch - plan_.first_reassigning_epoch;
  return since_first >= 0 && since_first % 2 == 0 ? plan_.reassigning : Reassigning::kNever;
}

std::int64_t Trainer::NegativesFor(std::int64_t members) const {
  return inputs_.size(0) > plan_.targets.particles.size(0) ? members / 2 + 1 : 0;
}

at::Tensor Trainer::Outputs(const at::Tensor& rows) const {
  at::Tensor outputs = training_.network.Outputs(inputs_.index_select(0, rows), Mode::kTraining);
  if (!plan_.targets.directions.defined()) return outputs;
  return at::cat({plan_.targets.directions.index_select(0, rows), outputs.slice(1, kLift)}, 1);
}

at::Tensor Trainer::GradientOf(const StepRows& step, bool reassigns) const {
  objective_.Place(step, plan_.targets);
  if (reassigns)
    objective_.Reassign(step.rows.slice(0, 0, step.members), static_cast<int>(step.members), plan_.targets);
  return objective_.Gradient(step, plan_.targets);
}

void Trainer::Step(const at::Tensor& rows, std::int64_t members, bool reassigns) {
  const std::int64_t parts = std::min<std::int64_t>(training_.problem.stepping.parts, rows.size(0) / 2);
  if (parts <= 1) {
    const at::Tensor outputs = Outputs(rows);
    outputs.backward(GradientOf({outputs.detach().contiguous(), rows, members}, reassigns));
    return optimiser_.Step();
  }
  // Every so many rows, so that each part has both members and negatives.
  const auto part = [&](const at::Tensor& all, std::int64_t first) { return all.slice(0, first, {}, parts); };
  at::Tensor outputs;
  for (std::int64_t i = 0; i < parts; ++i) {
    const at::NoGradGuard no_gradients;
    const at::Tensor some = Outputs(part(rows, i));
    if (i == 0) outputs = some.new_empty({rows.size(0), some.size(1)});
    part(outputs, i).copy_(some);
  }
  const at::Tensor gradient = GradientOf({outputs, rows, members}, reassigns);
  for (std::int64_t i = 0; i < parts; ++i) Outputs(part(rows, i)).backward(part(gradient, i).contiguous());
  optimiser_.Step();
}

const Trainer::Routine& Trainer::RoutineFor(std::int64_t members, bool reassigns) {
  Routine& routine = routines_[{members, reassigns}];
  if (routine.run) return routine;
  routine.rows = at::empty(members + NegativesFor(members), inputs_.options().dtype(at::kLong));
  routine.run = [this, rows = routine.rows, members, reassigns] { Step(rows, members, reassigns); };
  if (!inputs_.is_cuda()) return routine;
  // A step that reassigns waits for the host's solver, so no graph can hold it.
  const bool is_replayed =
      &objective_ == &FusedObjective() && training_.problem.stepping.engine == Engine::kFused && !reassigns;
  routine.run =
      is_replayed ? gpu::Replaying(routine.run) : std::bind_front(gpu::BetweenCaptures, routine.run);
  return routine;
}

void Trainer::RunEpoch(int epoch, int epochs) {
  const std::int64_t count = plan_.targets.particles.size(0);
  const Schedule& schedule = training_.problem.options.schedule;
  const int batch_size = schedule.batch_size;
  const auto size_at = [&](std::int64_t begin) { return std::min<std::int64_t>(batch_size, count - begin); };
  const std::vector<std::int64_t> order = training_.generator.Permutation(count);
  std::vector<std::int64_t> drawn;
  for (std::int64_t begin = 0; begin < count; begin += batch_size) {
    std::copy_n(&order[begin], size_at(begin), std::back_inserter(drawn));
    std::generate_n(std::back_inserter(drawn), NegativesFor(size_at(begin)),
                    [&] { return count + training_.generator.Below(inputs_.size(0) - count); });
  }

  const std::int64_t done = visits_ - epoch * count;
  if (done > count) return;
  at::Tensor rows = at::tensor(drawn).to(inputs_.device());
  optimiser_.SetRate(CosineRate(schedule.learning_rate, plan_.last_rate, epoch, epochs));
  for (std::int64_t begin = 0; begin < count; begin += batch_size) {
    const Routine& routine = RoutineFor(size_at(begin), ReassigningIn(epoch) == Reassigning::kBeforeEachStep);
    routine.rows.copy_(rows.slice(0, 0, routine.rows.size(0)));
    rows = rows.slice(0, routine.rows.size(0));
    if (begin < done) continue;
    routine.run();
    visits_ += size_at(begin);
    const double share = static_cast<double>(begin + size_at(begin)) / static_cast<double>(count);
    progress_((epoch + share) / epochs);
    if (offer_) offer_([this] { return Checkpoint(); });
  }
  if (ReassigningIn(epoch) == Reassigning::kAfterAllSteps)
    objective_.Reassign(at::tensor(order).to(inputs_.device()), batch_size, plan_.targets);
  if (!plan_.targets.points.isfinite().all().item<bool>()) throw Diverged();
}

}  // namespace

Training::Training(const FitProblem& given, const Device& device, int dimensions)
    : problem(given),
      generator(problem.options.seed, problem.class_name),
      weights(generator, device),
      network(problem.options.encoder, weights, dimensions) {
  network.Adapt(InputsOf(problem.members), generator);
}

void Train(Training& training, TrainingPlan plan, const FitProgress& progress, const CheckpointOffer& offer) {
  Trainer trainer(training, std::move(plan), progress, offer);
  const int epochs = training.problem.options.schedule.EpochsFor(training.problem.members.size());
  for (int epoch = 0; epoch < epochs; ++epoch) trainer.RunEpoch(epoch, epochs);
}

}  // namespace hack
