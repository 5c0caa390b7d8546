#include "core/gpu/cuda/kernels.h"

namespace hack::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kWarp = 32;
constexpr int kWarps = kThreads / kWarp;

// A block of kThreads, as solver.h's Team.
class BlockTeam {
 public:
  __device__ explicit BlockTeam(std::uint64_t* shared) : shared_(shared) {}

  __device__ int rank() const { return static_cast<int>(threadIdx.x); }
  __device__ int size() const { return kThreads; }
  __device__ void Sync() const { __syncthreads(); }

  // Calls take turns with the two halves of the shared memory, so one barrier is enough.
  __device__ std::uint64_t Least(std::uint64_t value) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      const std::uint64_t other = __shfl_xor_sync(UINT32_MAX, value, distance);
      value = other < value ? other : value;
    }
    half_ = kWarps - half_;
    if (rank() % kWarp == 0) shared_[half_ + rank() / kWarp] = value;
    __syncthreads();
    for (int warp = 0; warp < kWarps; ++warp)
      value = shared_[half_ + warp] < value ? shared_[half_ + warp] : value;
    return value;
  }

  __device__ Nearest Scan(const std::int32_t* costs, int size, const SolverState& state, int row,
                          std::int32_t offset) {
    return ScanTogether(*this, costs, size, state, row, offset);
  }

 private:
  std::uint64_t* shared_;
  int half_ = 0;
};

__device__ int ThreadNumber() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }

__global__ void PlaceKernel(LossRows step) {
  if (ThreadNumber() < step.members) PlaceRow(step, ThreadNumber());
}

__global__ void DifferentiateKernel(LossRows step, float* gradients) {
  if (ThreadNumber() < step.count) DifferentiateRow(step, ThreadNumber(), gradients);
}

__global__ void CostKernel(Reassignment reassignment, ReassignmentMemory memory) {
  FillCost(reassignment, memory, blockIdx.z, static_cast<int>(blockIdx.y), ThreadNumber());
}

__global__ void __launch_bounds__(kThreads)
    AssignmentKernel(Reassignment reassignment, ReassignmentMemory memory) {
  __shared__ std::uint64_t shared[2 * kWarps];
  BlockTeam team(shared);
  ReassignTogether(team, reassignment, memory, blockIdx.x);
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

cudaError_t LaunchReassignment(const Reassignment& reassignment, const ReassignmentMemory& memory,
                               cudaStream_t stream) {
  const auto batches = static_cast<unsigned>(reassignment.Batches());
  const dim3 cells(BlocksFor(PaddedWidth(reassignment.batch_size)), reassignment.batch_size, batches);
  CostKernel<<<cells, kThreads, 0, stream>>>(reassignment, memory);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) return error;
  AssignmentKernel<<<batches, kThreads, 0, stream>>>(reassignment, memory);
  return cudaGetLastError();
}

}  // namespace hack::gpu
