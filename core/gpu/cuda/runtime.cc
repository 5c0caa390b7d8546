#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/AutogradState.h>
#include <c10/core/thread_pool.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <algorithm>
#include <format>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "core/gpu/cuda/kernels.h"
#include "core/gpu/gpu.h"

namespace hack::gpu {
namespace {

// LibTorch ties every graph to the process's one random generator. So a graph is captured or destroyed alone,
// while steps run side by side. The turnstile keeps their endless overlap from starving a capture.
struct Turns {
  static Turns& OfThisProcess() {
    static Turns turns;
    return turns;
  }

  std::mutex turnstile;
  std::shared_mutex mutex;
};

std::unique_lock<std::shared_mutex> Alone() {
  const std::scoped_lock first(Turns::OfThisProcess().turnstile);
  return std::unique_lock(Turns::OfThisProcess().mutex);
}

std::shared_lock<std::shared_mutex> Together() {
  const std::scoped_lock first(Turns::OfThisProcess().turnstile);
  return std::shared_lock(Turns::OfThisProcess().mutex);
}

// A thread keeps its stream, since the allocator's cache is by stream. Each priority has a pool of 32, which
// goes round.
void OnThreadsStream(int index, bool is_urgent, const std::function<void()>& work) {
  thread_local std::optional<c10::cuda::CUDAStream> stream;
  const auto device = static_cast<c10::DeviceIndex>(index);
  at::globalContext().lazyInitDevice(at::kCUDA);
  if (!stream || stream->device_index() != device) stream = c10::cuda::getStreamFromPool(is_urgent, device);
  const c10::cuda::CUDAStreamGuard guard(*stream);
  try {
    work();
  } catch (...) {
    static_cast<void>(cudaStreamSynchronize(*stream));  // the caller may free what queued work uses
    throw;
  }
  stream->synchronize();
}

// The memory of a thread's graphs. They can share it, since they run in turn and no tensor outlives a step.
// It goes back to the driver before the next capture, or when memory runs short.
struct GraphMemory {
  static std::shared_ptr<GraphMemory> OfThisThread() {
    thread_local std::weak_ptr<GraphMemory> latest;
    std::shared_ptr<GraphMemory> memory = latest.lock();
    if (!memory) latest = memory = std::make_shared<GraphMemory>();
    return memory;
  }

  c10::MempoolId_t id = at::cuda::graph_pool_handle();
};

class Graph {
 public:
  explicit Graph(std::function<void()> step) : step_(std::move(step)) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    static_cast<void>(cudaStreamSynchronize(c10::cuda::getCurrentCUDAStream()));
    const auto alone = Alone();
    graph_.reset();
    memory_.reset();
  }

  void Run() {
    constexpr int kPlainRuns = 2;  // in which cuDNN and cuBLAS choose their algorithms and take their memory
    if (runs_++ == kPlainRuns) Capture();
    const auto together = Together();
    graph_ ? graph_->replay() : step_();
  }

 private:
  void Capture() {
    // Captures on other streams write to the generator's state, which may take memory that queued steps use.
    c10::cuda::getCurrentCUDAStream().synchronize();
    const auto alone = Alone();
    // A graph's memory is its own, and the allocator frees nothing during a capture. What the plain runs left
    // in the cache would double the step's need.
    c10::cuda::CUDACachingAllocator::emptyCache();
    graph_ = std::make_unique<at::cuda::CUDAGraph>();
    graph_->capture_begin(memory_->id, cudaStreamCaptureModeThreadLocal);
    try {
      step_();
    } catch (...) {
      graph_->capture_end();  // if this fails too, the allocator is left in disorder, which is the worse news
      throw;
    }
    graph_->capture_end();
  }

  std::function<void()> step_;
  std::shared_ptr<GraphMemory> memory_ = GraphMemory::OfThisThread();
  int runs_ = 0;
  std::unique_ptr<at::cuda::CUDAGraph> graph_;
};

}  // namespace

Card Describe(int index) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  int mode = cudaComputeModeDefault;
  C10_CUDA_CHECK(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, index));
  std::string id;
  for (const char byte : properties.uuid.bytes) id += std::format("{:02x}", static_cast<unsigned char>(byte));
  return {.name = properties.name,
          .id = id,
          .memory = properties.totalGlobalMem,
          .has_bfloat16 = properties.major >= 8,
          .is_exclusive = mode != cudaComputeModeDefault};
}

std::uint64_t ReclaimMemory(int index) {
  at::globalContext().lazyInitDevice(at::kCUDA);
  const c10::cuda::CUDAGuard guard(static_cast<c10::DeviceIndex>(index));
  const auto alone = Alone();
  c10::cuda::CUDACachingAllocator::emptyCache();
  std::size_t free = 0;
  std::size_t total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return free;
}

void LimitMemory(int index, std::uint64_t bytes) {
  at::globalContext().lazyInitDevice(at::kCUDA);
  const double share =
      std::min(1.0, static_cast<double>(bytes) / static_cast<double>(Describe(index).memory));
  const c10::cuda::CUDAGuard guard(static_cast<c10::DeviceIndex>(index));
  c10::cuda::CUDACachingAllocator::setMemoryFraction(share, static_cast<c10::DeviceIndex>(index));
}

void OnOwnStream(int index, const std::function<void()>& work) {
  // Otherwise all classes' backward passes would go through one thread for each GPU.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  OnThreadsStream(index, /*is_urgent=*/false, work);
}

void OnLastingThread(int index, const std::function<void()>& work) {
  static c10::ThreadPool threads(4);
  const auto task = std::make_shared<std::packaged_task<void()>>(
      [&] { BetweenCaptures([&] { OnThreadsStream(index, /*is_urgent=*/true, work); }); });
  std::future<void> done = task->get_future();
  threads.run([task] { (*task)(); });
  done.get();
}

void PlaceRows(const LossRows& step) { C10_CUDA_CHECK(LaunchPlace(step, c10::cuda::getCurrentCUDAStream())); }

void DifferentiateRows(const LossRows& step, float* gradients) {
  C10_CUDA_CHECK(LaunchDifferentiate(step, gradients, c10::cuda::getCurrentCUDAStream()));
}

void BetweenCaptures(const std::function<void()>& step) {
  const auto together = Together();
  step();
}

std::function<void()> Replaying(const std::function<void()>& step) {
  return [graph = std::make_shared<Graph>(step)] { graph->Run(); };
}

}  // namespace hack::gpu
