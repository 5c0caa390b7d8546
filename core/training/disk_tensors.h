#pragma once

// Includes LibTorch: for core/ only. The differentiable twins of geometry/disk.h, over (n, 2) tensors.

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/rsub.h>

#include <algorithm>
#include <span>
#include <vector>

#include "core/geometry/disk.h"

namespace hack {

inline at::Tensor Lengths(const at::Tensor& vectors) { return vectors.norm(2, 1); }

inline at::Tensor Room(const at::Tensor& points) { return at::rsub(points.square().sum(1), 1); }

inline at::Tensor ExpMap(const at::Tensor& tangents) {
  const at::Tensor lengths = Lengths(tangents).clamp_min(1e-9).unsqueeze(1);
  return lengths.tanh().clamp_max(kFarthestRadius) * tangents / lengths;
}

// The small constant keeps the gradient finite where two points meet.
inline at::Tensor Distances(const at::Tensor& u, const at::Tensor& v) {
  return 2 * ((u - v).square().sum(1) / (Room(u) * Room(v)) + 1e-12).sqrt().asinh();
}

inline std::vector<Point> ToPoints(const at::Tensor& points) {
  const at::Tensor on_host = points.detach().to(at::kCPU, at::kDouble).contiguous();
  const auto* const first = static_cast<const Point*>(on_host.const_data_ptr());
  return {first, first + on_host.size(0)};
}

inline at::Tensor ToTensor(std::span<const Point> points, at::Device device) {
  const at::Tensor on_host = at::empty({std::ssize(points), 2}, at::kDouble);
  std::ranges::copy(points, static_cast<Point*>(on_host.data_ptr()));
  return on_host.to(device, at::kFloat);
}

}  // namespace hack
