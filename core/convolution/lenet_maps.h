#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include <array>

namespace hack {

// The first convolution's weight and bias, then the second's.
using StackParameters = std::array<at::Tensor, 4>;

// Takes images through both of LeNet's convolutions, each pooled and rectified, to a row each. It is
// differentiable in the parameters alone. On the CPU it uses stack.h.
at::Tensor LeNetMaps(const at::Tensor& images, const StackParameters& parameters, std::int64_t padding);

// The same from LibTorch's operations.
at::Tensor PlainLeNetMaps(const at::Tensor& images, const StackParameters& parameters, std::int64_t padding);

}  // namespace hack
