#include "core/training/optimiser.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_sub.h>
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

}  // namespace

double CosineRate(double first, double last, int epoch, int epochs) {
  return std::lerp(last, first, (1 + std::cos(std::numbers::pi * epoch / epochs)) / 2);
}

Optimiser::Optimiser(std::vector<at::Tensor> parameters, Rule rule)
    : parameters_(std::move(parameters)), rule_(rule) {
  std::int64_t count = 0;
  for (const at::Tensor& parameter : parameters_) count += parameter.numel();
  rate_ = parameters_.front().new_zeros({});
  means_ = rate_.new_zeros(count);
  squares_ = rate_.new_zeros(count);
  decays_ = at::tensor({kMeanDecay, kSquareDecay}).to(rate_.device());
  unfilled_ = decays_.new_ones(2);
}

at::Tensor Optimiser::Change(const at::Tensor& gradient) {
  if (rule_ == Rule::kSgd) return gradient.mul_(rate_);
  const at::Tensor filled = at::rsub(unfilled_.mul_(decays_), 1).to(at::kFloat);
  means_.lerp_(gradient, 1 - kMeanDecay);
  squares_.mul_(kSquareDecay).addcmul_(gradient, gradient, 1 - kSquareDecay);
  return (means_ * (rate_ / filled[0])).div_((squares_ / filled[1]).sqrt_().add_(kEpsilon));
}

void Optimiser::Step() {
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> pieces;
  pieces.reserve(parameters_.size());
  for (const at::Tensor& parameter : parameters_)
    pieces.push_back(std::exchange(parameter.mutable_grad(), {}).flatten());
  const at::Tensor change = Change(at::cat(pieces));
  std::int64_t offset = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    pieces[i] = change.narrow(0, offset, parameters_[i].numel()).view_as(parameters_[i]);
    offset += parameters_[i].numel();
  }
  at::_foreach_sub_(parameters_, pieces);
}

}  // namespace hack
