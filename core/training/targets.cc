#include "core/training/targets.h"

#include <ATen/ops/empty.h>

#include <algorithm>

namespace hack {

Targets::Targets(std::span<const Point> first, const at::Tensor& standardised, float weight,
                 at::Device device)
    : particles(ToTensor(first, device)),
      starting_norms(particles.norm(2, 1).atanh().mul(2)),
      points(particles.clone()),
      anchors(standardised.defined() ? standardised.to(device, at::kFloat) : standardised),
      loyalty(weight) {}

std::vector<Point> ToPoints(const at::Tensor& points) {
  const at::Tensor on_host = points.detach().to(at::kCPU, at::kDouble).contiguous();
  const auto* const first = static_cast<const Point*>(on_host.const_data_ptr());
  return {first, first + on_host.size(0)};
}

at::Tensor ToTensor(std::span<const Point> points, at::Device device) {
  const at::Tensor on_host = at::empty({std::ssize(points), 2}, at::kDouble);
  std::ranges::copy(points, static_cast<Point*>(on_host.data_ptr()));
  return on_host.to(device, at::kFloat);
}

}  // namespace hack
