#pragma once

// Includes LibTorch.

#include <ATen/core/Tensor.h>

#include "core/random/generator.h"

namespace hack::lab {

// A ball in a space of constant curvature. A point is a vector whose length is its distance from the centre,
// which serves for any curvature, and for none.
struct Space {
  int dimensions = 2;
  double curvature = 1;  // how far below zero
  double reach = 0;      // the distance from the centre to the ball's edge

  // Over the last axis, with broadcasting.
  at::Tensor Distances(const at::Tensor& u, const at::Tensor& v) const;

  // The inverse of the Poincaré metric at each point, by which the paper scales its gradients.
  at::Tensor InverseMetric(const at::Tensor& points) const;

  // Particles from the centre outward, on the CPU. Their radii cut the ball into shells of equal volume, and
  // their directions descend the paper's repulsion.
  at::Tensor Pack(std::int64_t count, Generator& generator) const;
};

inline at::Tensor Lengths(const at::Tensor& vectors) { return vectors.norm(2, -1).clamp_min(1e-9); }
inline at::Tensor Directions(const at::Tensor& vectors) {
  return vectors.div(Lengths(vectors).unsqueeze(-1));
}

}  // namespace hack::lab
