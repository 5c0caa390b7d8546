// LibTorch's operations and autograd, with the host's solver: what the kernels are tested against, and what a
// GPU trains with if they fail their check.

#include <ATen/TensorOperators.h>
#include <ATen/ops/rsub.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/tensor.h>

#include "core/analysis/threshold.h"
#include "core/head/disk_loss.h"
#include "core/matching/assignment.h"
#include "core/matching/pair_cost.h"
#include "core/training/targets.h"

namespace hack {
namespace {

at::Tensor Lengths(const at::Tensor& vectors) { return vectors.norm(2, -1, /*keepdim=*/true); }

at::Tensor Room(const at::Tensor& points) { return at::rsub(points.square().sum(-1), 1); }

at::Tensor Distances(const at::Tensor& u, const at::Tensor& v) {
  return 2 * ((u - v).square().sum(-1) / (Room(u) * Room(v)) + kLeastRatio).sqrt().asinh();
}

at::Tensor ExpMap(const at::Tensor& tangents) {
  const at::Tensor lengths = Lengths(tangents).clamp_min(kLeastSpread);
  return lengths.tanh().clamp_max(kFarthestRadius) * tangents / lengths;
}

class Plain final : public Objective {
 public:
  void Place(const StepRows& step, const Targets& targets) const override {
    const at::Tensor points = ExpMap(TangentsOf(step.outputs, step.rows, targets.anchors));
    targets.points.index_copy_(0, step.rows.slice(0, 0, step.members), points.slice(0, 0, step.members));
  }

  void Reassign(const at::Tensor& rows, int batch_size, const Targets& targets) const override {
    for (const at::Tensor& batch : rows.split(batch_size)) {
      const at::Tensor held = targets.particles.index_select(0, batch);
      const at::Tensor drift =
          targets.starting_norms.index_select(0, batch).unsqueeze(1) - 2 * Lengths(held).atanh().t();
      const at::Tensor distances = Distances(targets.points.index_select(0, batch).unsqueeze(1), held);
      const at::Tensor costs =
          (distances + targets.loyalty * drift.square()).nan_to_num(kDearestPair).cpu().contiguous();
      const Assignment assignment =
          SolveAssignment(std::span(costs.const_data_ptr<float>(), costs.numel()), batch.size(0));
      targets.particles.index_copy_(0, batch, held.index_select(0, at::tensor(assignment).to(held.device())));
    }
  }

  at::Tensor Gradient(const StepRows& step, const Targets& targets) const override {
    const at::Tensor outputs = step.outputs.detach().requires_grad_();
    const at::Tensor tangents = TangentsOf(outputs, step.rows, targets.anchors);
    const at::Tensor points = ExpMap(tangents.slice(0, 0, step.members));
    at::Tensor pulls =
        Distances(points, targets.particles.index_select(0, step.rows.slice(0, 0, step.members)));
    if (targets.anchors.defined()) {
      const at::Tensor pushes = at::rsub(2 * Lengths(tangents.slice(0, step.members)), kRimNorm).relu();
      (pulls.mean() + kHingeWeight * pushes.mean()).backward();
    } else {
      (pulls * Room(points.detach()).square() / 4).mean().backward();  // for the Riemannian gradient
    }
    return outputs.grad();
  }
};

}  // namespace

// Columns are counted from the last, so the direction may have any number of them.
at::Tensor TangentsOf(const at::Tensor& outputs, const at::Tensor& rows, const at::Tensor& anchors) {
  if (!anchors.defined()) return outputs;
  const at::Tensor direction = outputs.slice(1, 0, kLift - kHeadColumns);
  const at::Tensor slopes = at::softplus(outputs.slice(1, kRemotenessSlope - kHeadColumns));
  const at::Tensor height = at::softplus(outputs.select(1, kLift - kHeadColumns)) - kMostLowering +
                            (anchors.index_select(0, rows) * slopes).sum(1);
  return at::softplus(height).unsqueeze(1) * direction / Lengths(direction).clamp_min(kLeastSpread);
}

const Objective& PlainObjective() {
  static const Plain objective;
  return objective;
}

}  // namespace hack
