// The product's recipes with a part left out, or in another Space. Each is a change to the recipe's plan,
// which the product's trainer then runs.

#include <ATen/ops/arange.h>

#include "core/encoders/principal_components.h"
#include "core/gpu/gpu.h"
#include "core/training/recipes.h"
#include "core/training/warm_start.h"
#include "tests/paper/lab/space.h"
#include "tests/paper/lab/tensors.h"

namespace hack::lab {
namespace {

// An anchor that is left out is zero for every image.
Measure MeasureKept(const Step& step, const FitProblem& problem) {
  return [&step, measure = MeasureAgainstRivals(problem)](const Features& images) {
    std::vector<Anchors> anchors = measure(images);
    for (Anchors& image : anchors) {
      if (step.Has("no own anchor")) image.remoteness = 0;
      if (step.Has("no rival anchor")) image.contrast = 0;
    }
    return anchors;
  };
}

at::Tensor Shuffled(const at::Tensor& rows, Generator& generator) {
  return rows.index_select(0, at::tensor(generator.Permutation(rows.size(0))).to(rows.device()));
}

void LeaveOutParts(const Step& step, TrainingPlan& plan, Generator& generator) {
  Targets& targets = plan.targets;
  if (step.Has("no negatives")) plan.inputs = plan.inputs.slice(0, 0, targets.particles.size(0));
  if (step.Has("no reassignment")) plan.reassigning = Reassigning::kNever;
  if (step.Has("no warm start")) targets.particles = Shuffled(targets.particles, generator);
  // Without either, the first radii are random, and nothing should hold an image to them.
  if (step.Has("no warm start") || step.Has("no own anchor")) targets.loyalty = 0;
}

// Each member's first particle of a packing of `space`, as the plan's recipe would choose it.
at::Tensor FirstParticles(const Space& space, const TrainingPlan& plan, Generator& generator) {
  const std::int64_t count = plan.targets.particles.size(0);
  const at::Tensor packing = space.Pack(count, generator);
  if (!plan.targets.anchors.defined()) return Shuffled(packing, generator);
  const at::Tensor rows = ValuesOf(plan.inputs.slice(0, 0, count)).flatten(1);
  const PrincipalComponents components = FindPrincipalComponents(rows, space.dimensions, generator);
  const at::Tensor cosines =
      Directions((rows - components.mean).mm(components.axes)).mm(Directions(packing).t());
  const at::Tensor sparseness = plan.targets.anchors.slice(0, 0, count).sum(1).to(at::kCPU, at::kDouble);
  const std::vector<std::int64_t> chosen =
      MatchInRings(std::span(sparseness.const_data_ptr<double>(), count),
                   [cosine = cosines.accessor<float, 2>()](std::int64_t member, std::int64_t particle) {
                     return cosine[member][particle];
                   });
  return packing.index_select(0, at::tensor(chosen));
}

// `particles` are as a Space has them.
void MoveIntoSpace(const at::Tensor& particles, const SpaceObjective& objective, TrainingPlan& plan) {
  Targets& targets = plan.targets;
  targets.particles = particles.to(targets.particles.device());
  targets.starting_norms = Lengths(targets.particles);
  targets.points = targets.particles.clone();
  plan.objective = &objective;
}

void TrainAndPlace(Step& step) {
  const FitProblem problem = step.Problem();
  const bool anchored = problem.options.encoder.recipe == Recipe::kAnchored;
  const bool reshaped = step.Has("reach");
  const Space space =
      reshaped ? Space{step.Count("dimensions"), step.Number("curvature"), step.Number("reach")} : Space();
  const SpaceObjective objective(space, /*linear_head=*/step.Has("no polar head"));
  const Measure measure = MeasureKept(step, problem);

  Training training(problem, step.device(), space.dimensions);
  TrainingPlan plan =
      anchored ? AnchoredPlan(training, measure(problem.members), measure) : PaperPlan(training);
  Generator generator(problem.options.seed,
                      "variation");  // so that the training's own draws stay as they are
  LeaveOutParts(step, plan, generator);
  if (reshaped) {
    MoveIntoSpace(FirstParticles(space, plan, generator), objective, plan);
  } else if (step.Has("no polar head")) {
    MoveIntoSpace(Directions(plan.targets.particles) * plan.targets.starting_norms.unsqueeze(1), objective,
                  plan);
  }
  Train(training, std::move(plan), [&](double share) { step.Report(share); }, {});

  const Features queries = step.Rows("queries");
  const at::Tensor inputs = OnDevice(step, queries);
  const at::Tensor anchors =
      anchored ? training.network.Standardised(measure(queries)).to(inputs.device(), at::kFloat)
               : at::Tensor();
  const auto place = [&](const at::Tensor& part, const at::Tensor& rows) {
    return objective.PointsOf(training.network.Outputs(part, Mode::kInference), rows, anchors);
  };
  Give(step, "points", InParts(place, inputs, at::arange(inputs.size(0)).to(inputs.device())));
  if (anchored) Give(step, "anchors", anchors);
}

}  // namespace

// Gives the points of `queries` as a Space has them, and their standardised anchors. A part is left out by
// giving "no PART", and the disk is replaced by giving a Space's three numbers.
void FitVariation(Step& step) {
  if (!step.device().cuda) return TrainAndPlace(step);
  gpu::OnOwnStream(step.device().index, [&] { TrainAndPlace(step); });
}

}  // namespace hack::lab
