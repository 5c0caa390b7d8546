#pragma once

// The kernels' launches. They are kept from LibTorch's headers, which nvcc is slow over.

#include <cuda_runtime_api.h>

#include "core/head/disk_loss.h"

namespace hack::gpu {

cudaError_t LaunchPlace(const LossRows& step, cudaStream_t stream);
cudaError_t LaunchDifferentiate(const LossRows& step, float* gradients, cudaStream_t stream);

}  // namespace hack::gpu
