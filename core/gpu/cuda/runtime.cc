#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/core/AutogradState.h>
#include <c10/core/thread_pool.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <algorithm>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "core/gpu/cuda/kernels.h"
#include "core/gpu/gpu.h"

namespace hack::gpu {
namespace {

// LibTorch ties every graph to the process's one random generator. So a graph is captured or destroyed alone,
// while steps run side by side.
std::shared_mutex& GraphMutex() {
  static std::shared_mutex mutex;
  return mutex;
}

// The memory of a thread's graphs. They can share it, since they run in turn and no tensor outlives a step.
struct GraphMemory {
  // The allocator would keep it until memory ran out, and it frees nothing during a capture.
  ~GraphMemory() {
    if (std::uncaught_exceptions() == 0) c10::cuda::CUDACachingAllocator::emptyCache(id);
  }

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
    const std::unique_lock alone(GraphMutex());
    graph_.reset();
    memory_.reset();
  }

  void Run() {
    constexpr int kPlainRuns = 2;  // in which cuDNN and cuBLAS choose their algorithms and take their memory
    if (runs_++ == kPlainRuns) Capture();
    const std::shared_lock together(GraphMutex());
    graph_ ? graph_->replay() : step_();
  }

 private:
  void Capture() {
    // Captures on other streams write to the generator's state, which may take memory that queued steps use.
    c10::cuda::getCurrentCUDAStream().synchronize();
    const std::unique_lock alone(GraphMutex());
    graph_ = std::make_unique<at::cuda::CUDAGraph>();
    graph_->capture_begin(memory_->id, cudaStreamCaptureModeThreadLocal);
    std::exception_ptr first_failure;
    // The capture must end even if the step fails.
    for (const auto& part : {step_, std::function<void()>([this] { graph_->capture_end(); })}) {
      try {
        part();
      } catch (const std::exception&) {
        if (!first_failure) first_failure = std::current_exception();
      }
    }
    if (first_failure) std::rethrow_exception(first_failure);
  }

  std::function<void()> step_;
  std::shared_ptr<GraphMemory> memory_ = GraphMemory::OfThisThread();
  int runs_ = 0;
  std::unique_ptr<at::cuda::CUDAGraph> graph_;
};

}  // namespace

void PlaceRows(const LossRows& step) { C10_CUDA_CHECK(LaunchPlace(step, c10::cuda::getCurrentCUDAStream())); }

void DifferentiateRows(const LossRows& step, float* gradients) {
  C10_CUDA_CHECK(LaunchDifferentiate(step, gradients, c10::cuda::getCurrentCUDAStream()));
}

void ReassignBatches(const Reassignment& reassignment) {
  constexpr std::int64_t kMostIntegers = 16 << 20;
  const std::int64_t each = ReassignmentMemory::IntegersEach(reassignment.batch_size);
  const std::int64_t at_once =
      std::clamp<std::int64_t>(kMostIntegers / each, 1, std::min<std::int64_t>(reassignment.Batches(), 1024));
  // The allocator reuses memory in the stream's order, so these may be freed before the kernels have run.
  c10::Allocator& allocator = *c10::cuda::CUDACachingAllocator::get();
  const c10::DataPtr integers = allocator.allocate(at_once * each * sizeof(std::int32_t));
  const c10::DataPtr held = allocator.allocate(at_once * reassignment.batch_size * sizeof(Spot));
  const ReassignmentMemory memory{static_cast<std::int32_t*>(integers.get()), static_cast<Spot*>(held.get())};
  for (std::int64_t batch = 0; batch < reassignment.Batches(); batch += at_once) {
    Reassignment part = reassignment;
    part.rows = reassignment.RowsOf(batch);
    part.count =
        std::min(reassignment.count - batch * reassignment.batch_size, at_once * reassignment.batch_size);
    C10_CUDA_CHECK(LaunchReassignment(part, memory, c10::cuda::getCurrentCUDAStream()));
  }
}

void OnOwnStream(int index, const std::function<void()>& work) {
  // A thread keeps its stream, since the allocator's cache is by stream, and the pool of 32 goes round.
  thread_local std::optional<c10::cuda::CUDAStream> stream;
  const auto device = static_cast<c10::DeviceIndex>(index);
  if (!stream || stream->device_index() != device) stream = c10::cuda::getStreamFromPool(false, device);
  const c10::cuda::CUDAStreamGuard guard(*stream);
  // Otherwise all classes' backward passes would go through one thread for each GPU.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  work();
  stream->synchronize();
}

void OnLastingThread(int index, const std::function<void()>& work) {
  static c10::ThreadPool threads(4);
  const auto task = std::make_shared<std::packaged_task<void()>>(
      [&work, stream = c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(index))] {
        const c10::cuda::CUDAStreamGuard guard(stream);
        work();
      });
  std::future<void> done = task->get_future();
  threads.run([task] { (*task)(); });
  done.get();
}

std::function<void()> Replaying(const std::function<void()>& step) {
  return [graph = std::make_shared<Graph>(step)] { graph->Run(); };
}

std::uint64_t TotalMemory(int index) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  return properties.totalGlobalMem;
}

void LimitMemory(int index, std::uint64_t bytes) {
  at::globalContext().lazyInitDevice(at::kCUDA);
  const double share = std::min(1.0, static_cast<double>(bytes) / static_cast<double>(TotalMemory(index)));
  const c10::cuda::CUDAGuard guard(static_cast<c10::DeviceIndex>(index));
  c10::cuda::CUDACachingAllocator::setMemoryFraction(share, static_cast<c10::DeviceIndex>(index));
}

}  // namespace hack::gpu
