#include "core/training/optimiser.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>
#include <numbers>
#include <utility>

namespace hack {

double CosineRate(double first, double last, int epoch, int epochs) {
  return std::lerp(last, first, (1 + std::cos(std::numbers::pi * epoch / epochs)) / 2);
}

void SgdStep(const std::vector<at::Tensor>& parameters, double rate) {
  const at::NoGradGuard no_gradients;
  for (const at::Tensor& parameter : parameters)
    parameter.sub_(std::exchange(parameter.mutable_grad(), {}), rate);
}

Adam::Adam(std::vector<at::Tensor> parameters) : parameters_(std::move(parameters)) {
  for (const at::Tensor& parameter : parameters_) {
    means_.push_back(at::zeros_like(parameter));
    squares_.push_back(at::zeros_like(parameter));
  }
}

void Adam::Step(double rate) {
  constexpr double kMeanDecay = 0.9;
  constexpr double kSquareDecay = 0.999;
  constexpr double kEpsilon = 1e-8;
  const at::NoGradGuard no_gradients;
  ++steps_;
  const double mean_bias = 1 - std::pow(kMeanDecay, steps_);
  const double root_bias = std::sqrt(1 - std::pow(kSquareDecay, steps_));
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const at::Tensor gradient = std::exchange(parameters_[i].mutable_grad(), {});
    means_[i].lerp_(gradient, 1 - kMeanDecay);
    squares_[i].mul_(kSquareDecay).addcmul_(gradient, gradient, 1 - kSquareDecay);
    parameters_[i].addcdiv_(means_[i], squares_[i].sqrt().add_(kEpsilon * root_bias),
                            -rate * root_bias / mean_bias);
  }
}

}  // namespace hack
