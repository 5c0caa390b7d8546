// HACK's own kernels, on either device. The assignment is a long chain of short steps, which suits a CPU, so
// it is always solved on the host.

#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty_like.h>

#include "core/analysis/threshold.h"
#include "core/gpu/gpu.h"
#include "core/matching/reassignment.h"
#include "core/training/targets.h"

namespace hack {
namespace {

Spot* SpotsOf(const at::Tensor& points) { return static_cast<Spot*>(points.data_ptr()); }

LossRows LossRowsOf(const StepRows& step, const Targets& targets) {
  return {.outputs = step.outputs.const_data_ptr<float>(),
          .rows = step.rows.const_data_ptr<std::int64_t>(),
          .anchors = targets.anchors.defined() ? targets.anchors.const_data_ptr<float>() : nullptr,
          .points = SpotsOf(targets.points),
          .particles = SpotsOf(targets.particles),
          .count = static_cast<int>(step.rows.size(0)),
          .members = static_cast<int>(step.members),
          .farthest_radius = static_cast<float>(kFarthestRadius),
          .rim_norm = kRimNorm};
}

class Fused final : public Objective {
 public:
  void Place(const StepRows& step, const Targets& targets) const override {
    const LossRows rows = LossRowsOf(step, targets);
    if (step.rows.is_cuda()) return gpu::PlaceRows(rows);
    for (int i = 0; i < rows.members; ++i) PlaceRow(rows, i);
  }

  void Reassign(const at::Tensor& rows, int batch_size, const Targets& targets) const override {
    const auto on_host = [&](const at::Tensor& table) { return table.index_select(0, rows).cpu(); };
    const at::Tensor points = on_host(targets.points);
    const at::Tensor starting_norms = on_host(targets.starting_norms);
    const at::Tensor particles = on_host(targets.particles);
    const at::Tensor in_order = at::arange(rows.size(0), at::kLong);
    const Reassignment reassignment{
        .points = SpotsOf(points),
        .starting_norms = starting_norms.const_data_ptr<float>(),
        .particles = SpotsOf(particles),
        .rows = in_order.const_data_ptr<std::int64_t>(),
        .count = rows.size(0),
        .batch_size = static_cast<int>(std::min<std::int64_t>(batch_size, rows.size(0))),
        .loyalty = targets.loyalty};
    at::parallel_for(0, reassignment.Batches(), 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t batch = begin; batch < end; ++batch) ReassignBatch(reassignment, batch);
    });
    targets.particles.index_copy_(0, rows, particles.to(rows.device()));
  }

  at::Tensor Gradient(const StepRows& step, const Targets& targets) const override {
    const LossRows rows = LossRowsOf(step, targets);
    at::Tensor gradients = at::empty_like(step.outputs);
    auto* const out = gradients.data_ptr<float>();
    if (step.rows.is_cuda()) {
      gpu::DifferentiateRows(rows, out);
    } else {
      for (int i = 0; i < rows.count; ++i) DifferentiateRow(rows, i, out);
    }
    return gradients;
  }
};

}  // namespace

const Objective& FusedObjective() {
  static const Fused objective;
  return objective;
}

}  // namespace hack
