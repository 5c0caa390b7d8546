#include "core/training/optimiser.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/rsub.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace hack {
namespace {

constexpr double kMeanDecay = 0.9;
constexpr double kSquareDecay = 0.999;
constexpr double kEpsilon = 1e-8;

at::Tensor Joined(std::vector<at::Tensor> tensors) {
  for (at::Tensor& tensor : tensors) tensor = tensor.flatten();
  return at::cat(tensors);
}

}  // namespace

double CosineRate(double first, double last, int epoch, int epochs) {
  return std::lerp(last, first, (1 + std::cos(std::numbers::pi * epoch / epochs)) / 2);
}

Optimiser::Optimiser(std::vector<at::Tensor> parameters, Rule rule)
    : parameters_(std::move(parameters)), rule_(rule) {
  const at::NoGradGuard no_gradients;
  values_ = Joined(parameters_);
  std::int64_t offset = 0;
  for (const at::Tensor& parameter : parameters_) {
    parameter.set_data(values_.narrow(0, offset, parameter.numel()).view_as(parameter));
    offset += parameter.numel();
  }
  rate_ = values_.new_zeros({});
  means_ = values_.new_zeros(offset);
  squares_ = values_.new_zeros(offset);
  decays_ = at::tensor({kMeanDecay, kSquareDecay}).to(values_.device());
  unfilled_ = decays_.new_ones(2);
}

void Optimiser::Step() {
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_)
    gradients.push_back(std::exchange(parameter.mutable_grad(), {}));
  const at::Tensor gradient = Joined(std::move(gradients));
  if (rule_ == Rule::kSgd) {
    values_.sub_(gradient.mul_(rate_));
    return;
  }
  const at::Tensor filled = at::rsub(unfilled_.mul_(decays_), 1).to(at::kFloat);
  means_.lerp_(gradient, 1 - kMeanDecay);
  squares_.mul_(kSquareDecay).addcmul_(gradient, gradient, 1 - kSquareDecay);
  values_.addcdiv_(means_ * (rate_ / filled[0]), (squares_ / filled[1]).sqrt_().add_(kEpsilon), -1);
}

}  // namespace hack
