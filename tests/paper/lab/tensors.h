#pragma once

// Includes LibTorch.

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "core/encoders/network.h"
#include "core/training/optimiser.h"
#include "tests/paper/lab/step.h"

namespace hack::lab {

// A copy, on the step's device.
inline at::Tensor OnDevice(const Step& step, const Features& rows) {
  return InputsOf(rows).clone().to(TorchDevice(step.device()));
}

inline void Give(Step& step, const std::string& name, const at::Tensor& tensor) {
  const at::Tensor values = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  step.Give(name, std::span(values.const_data_ptr<float>(), values.numel()), values.sizes().vec());
}

// What `work` makes of each few rows of some tensors of one length, joined.
inline at::Tensor InParts(const auto& work, const at::Tensor& first, const auto&... others) {
  constexpr std::int64_t kRows = 256;
  std::vector<at::Tensor> parts;
  for (std::int64_t begin = 0; begin < first.size(0); begin += kRows)
    parts.push_back(
        work(first.slice(0, begin, begin + kRows), others.slice(0, begin, begin + kRows)...).detach());
  return at::cat(parts);
}

}  // namespace hack::lab
