#include "core/gpu/cuda/kernels.h"

namespace hack::gpu {
namespace {

constexpr int kThreads = 256;

__device__ int ThreadNumber() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }

__global__ void PlaceKernel(LossRows step) {
  if (ThreadNumber() < step.members) PlaceRow(step, ThreadNumber());
}

__global__ void DifferentiateKernel(LossRows step, float* gradients) {
  if (ThreadNumber() < step.count) DifferentiateRow(step, ThreadNumber(), gradients);
}

unsigned BlocksFor(int count) { return (count + kThreads - 1) / kThreads; }

}  // namespace

cudaError_t LaunchPlace(const LossRows& step, cudaStream_t stream) {
  PlaceKernel<<<BlocksFor(step.members), kThreads, 0, stream>>>(step);
  return cudaGetLastError();
}

cudaError_t LaunchDifferentiate(const LossRows& step, float* gradients, cudaStream_t stream) {
  DifferentiateKernel<<<BlocksFor(step.count), kThreads, 0, stream>>>(step, gradients);
  return cudaGetLastError();
}

}  // namespace hack::gpu
