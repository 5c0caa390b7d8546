#include "tests/paper/lab/space.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/rsub.h>
#include <ATen/ops/searchsorted.h>

#include "core/analysis/threshold.h"
#include "core/head/disk_loss.h"
#include "core/matching/assignment.h"
#include "tests/paper/lab/tensors.h"

namespace hack::lab {
namespace {

// The radius of a flat circle that is as long as one of this radius.
at::Tensor Spread(const at::Tensor& radii, double curvature) {
  return curvature == 0 ? radii : (std::sqrt(curvature) * radii).sinh() / std::sqrt(curvature);
}

// Of the balls that hold these shares of the whole one's volume.
at::Tensor RadiiHolding(const Space& space, const at::Tensor& shares) {
  const at::Tensor radii = at::linspace(0, space.reach, 100'000, at::kDouble);
  const at::Tensor volumes = Spread(radii, space.curvature).pow(space.dimensions - 1).cumsum(0);
  return radii.index_select(0, at::searchsorted(volumes / volumes[-1], shares.to(at::kDouble)))
      .to(at::kFloat);
}

// The members' points, no farther out than the product lets them lie.
at::Tensor MembersOf(const at::Tensor& points, const StepRows& step) {
  return points.slice(0, 0, step.members).renorm(2, 0, Norm({kFarthestRadius, 0}));
}

}  // namespace

// The law of cosines, in its half-angle form.
at::Tensor Space::Distances(const at::Tensor& u, const at::Tensor& v) const {
  const at::Tensor chords = (Directions(u) - Directions(v)).square().sum(-1);
  const at::Tensor half = (Spread((Lengths(u) - Lengths(v)) / 2, curvature).square() +
                           Spread(Lengths(u), curvature) * Spread(Lengths(v), curvature) * chords / 4 + 1e-12)
                              .sqrt();
  return 2 * (curvature == 0 ? half : (std::sqrt(curvature) * half).asinh() / std::sqrt(curvature));
}

at::Tensor Space::InverseMetric(const at::Tensor& points) const {
  return (std::sqrt(curvature) * Lengths(points) / 2).cosh().pow(-4) / 4;
}

at::Tensor Space::Pack(std::int64_t count, Generator& generator) const {
  constexpr int kSteps = 60;
  constexpr int kStepsForAList = 15;
  const double share = 1 / static_cast<double>(count);
  const at::Tensor radii = RadiiHolding(*this, at::linspace(share / 2, 1 - share / 2, count)).unsqueeze(1);
  const auto contact = 2 * RadiiHolding(*this, at::tensor(share)).item<double>();
  at::Tensor directions = at::empty({count, dimensions});
  if (dimensions == 2) {
    float* next = directions.data_ptr<float>();
    for (const Point particle : Sunflower(count)) {
      *next++ = particle.x;
      *next++ = particle.y;
    }
  } else {
    std::generate_n(directions.data_ptr<float>(), directions.numel(), [&] { return generator.Normal(); });
  }
  directions = Directions(directions).requires_grad_();

  Optimiser optimiser({directions}, Optimiser::Rule::kAdam);
  const std::int64_t near = std::min<std::int64_t>(count - 1, 4 * dimensions);
  at::Tensor neighbours;
  for (int step = 0; step < kSteps; ++step) {
    const at::Tensor particles = radii * Directions(directions);
    const auto nearest = [&](const at::Tensor& part) {
      return std::get<1>(Distances(part.unsqueeze(1), particles.detach()).topk(near + 1, 1, false))
          .slice(1, 1);
    };
    if (step % kStepsForAList == 0) neighbours = InParts(nearest, particles.detach()).flatten();
    const at::Tensor gaps =
        Distances(particles.unsqueeze(1), particles.index_select(0, neighbours).view({count, near, -1}));
    (gaps / contact).clamp_max(1).pow(-kRepulsionPower).sum().backward();
    optimiser.SetRate(
        CosineRate(0.1 * contact / Spread(radii[-1], curvature).item<double>(), 0, step, kSteps));
    optimiser.Step();
  }
  return radii * Directions(directions.detach());
}

at::Tensor SpaceObjective::PointsOf(const at::Tensor& outputs, const at::Tensor& rows,
                                    const at::Tensor& anchors) const {
  return 2 * (linear_head_ ? outputs.slice(1, 0, space_.dimensions) : TangentsOf(outputs, rows, anchors));
}

void SpaceObjective::Place(const StepRows& step, const Targets& targets) const {
  targets.points.index_copy_(0, step.rows.slice(0, 0, step.members),
                             MembersOf(PointsOf(step.outputs, step.rows, targets.anchors), step));
}

void SpaceObjective::Reassign(const at::Tensor& rows, int batch_size, const Targets& targets) const {
  for (const at::Tensor& batch : rows.split(batch_size)) {
    const at::Tensor held = targets.particles.index_select(0, batch);
    const at::Tensor drift = targets.starting_norms.index_select(0, batch).unsqueeze(1) - Lengths(held);
    const at::Tensor distances = space_.Distances(targets.points.index_select(0, batch).unsqueeze(1), held);
    const at::Tensor costs = (distances + targets.loyalty * drift.square()).cpu().contiguous();
    const Assignment assignment =
        SolveAssignment(std::span(costs.const_data_ptr<float>(), costs.numel()), batch.size(0));
    targets.particles.index_copy_(0, batch, held.index_select(0, at::tensor(assignment).to(held.device())));
  }
}

at::Tensor SpaceObjective::Gradient(const StepRows& step, const Targets& targets) const {
  const at::Tensor outputs = step.outputs.detach().requires_grad_();
  const at::Tensor points = PointsOf(outputs, step.rows, targets.anchors);
  const at::Tensor members = MembersOf(points, step);
  const at::Tensor pulls =
      space_.Distances(members, targets.particles.index_select(0, step.rows.slice(0, 0, step.members)));
  at::Tensor loss =
      (targets.anchors.defined() ? pulls : pulls * space_.InverseMetric(members.detach())).mean();
  if (points.size(0) > step.members) {
    const double rim = kRimNorm * space_.reach / Space().reach;
    loss = loss + kHingeWeight * at::rsub(Lengths(points.slice(0, step.members)), rim).relu().mean();
  }
  loss.backward();
  return outputs.grad();
}

}  // namespace hack::lab
