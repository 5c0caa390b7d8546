#pragma once

// Includes LibTorch.

#include <ATen/core/Tensor.h>

#include "core/geometry/packing.h"
#include "core/random/generator.h"
#include "core/training/targets.h"

namespace hack::lab {

// A ball in a space of constant curvature. A point is a vector whose length is its distance from the centre,
// which serves for any curvature, and for none. The defaults are the product's disk.
struct Space {
  int dimensions = 2;
  double curvature = 1;                      // how far below zero
  double reach = Norm({kPackingRadius, 0});  // the distance from the centre to the ball's edge

  // Over the last axis, with broadcasting.
  at::Tensor Distances(const at::Tensor& u, const at::Tensor& v) const;

  // The inverse of the Poincaré metric at each point, by which the paper scales its gradients.
  at::Tensor InverseMetric(const at::Tensor& points) const;

  // Particles from the centre outward, on the CPU. Their radii cut the ball into shells of equal volume, and
  // their directions descend the paper's repulsion.
  at::Tensor Pack(std::int64_t count, Generator& generator) const;
};

// The recipes' loss and reassignment in a Space, whose points the targets then hold.
class SpaceObjective final : public Objective {
 public:
  // A linear head takes the outputs that give the direction as the whole tangent, and so sees no anchors.
  SpaceObjective(const Space& space, bool linear_head) : space_(space), linear_head_(linear_head) {}

  // The arguments are those of TangentsOf().
  at::Tensor PointsOf(const at::Tensor& outputs, const at::Tensor& rows, const at::Tensor& anchors) const;

  void Place(const StepRows& step, const Targets& targets) const override;
  void Reassign(const at::Tensor& rows, int batch_size, const Targets& targets) const override;
  at::Tensor Gradient(const StepRows& step, const Targets& targets) const override;

 private:
  Space space_;
  bool linear_head_;
};

inline at::Tensor Lengths(const at::Tensor& vectors) { return vectors.norm(2, -1).clamp_min(1e-9); }
inline at::Tensor Directions(const at::Tensor& vectors) {
  return vectors.div(Lengths(vectors).unsqueeze(-1));
}

}  // namespace hack::lab
