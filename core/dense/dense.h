#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

namespace hack {

// As at::linear(). While training on the CPU it uses product.h.
at::Tensor Dense(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias);

}  // namespace hack
