#include "core/device/device.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "core/errors/error.h"

namespace hack {
namespace {

int GpuIndex(std::string_view request) {
  if (request == "cuda") return 0;
  constexpr std::string_view kPrefix = "cuda:";
  if (request.starts_with(kPrefix)) {
    int index = -1;
    const auto [end, error] = std::from_chars(request.begin() + kPrefix.size(), request.end(), index);
    if (error == std::errc() && end == request.end() && index >= 0) return index;
  }
  throw Error(ErrorCode::kInvalid,
              "unknown device '" + std::string(request) + "'; use auto, cpu, cuda or cuda:N");
}

}  // namespace

std::string Device::Name() const { return cuda ? "cuda:" + std::to_string(index) : "cpu"; }

std::string WhyNoGpu() {
  if (!at::globalContext().getAcceleratorHooksInterface(at::kCUDA).isBuilt()) {
    const char* const cause = std::getenv("HACK_WHY_NO_CUDA");  // from the wheel's launcher
    return cause != nullptr ? cause : "this build has no CUDA support (./run build cuda has)";
  }
  if (!at::hasCUDA()) return "no GPU is visible (check the NVIDIA driver and CUDA_VISIBLE_DEVICES)";
  return "";
}

Device ChooseDevice(std::string_view request) {
  if (request == "cpu") return {};
  if (request == "auto") return {.cuda = WhyNoGpu().empty()};
  const int index = GpuIndex(request);
  const std::string refusal = "cannot use --device " + std::string(request) + ": ";
  if (const std::string cause = WhyNoGpu(); !cause.empty()) {
    throw Error(ErrorCode::kConflict, refusal + cause + "; --device cpu works anywhere");
  }
  if (const auto count = static_cast<int>(at::getNumGPUs()); index >= count) {
    throw Error(ErrorCode::kConflict, refusal + "the visible GPUs are 0 to " + std::to_string(count - 1));
  }
  return {.cuda = true, .index = index};
}

std::vector<Device> ChooseDevices(std::string_view request) {
  std::vector<Device> devices{ChooseDevice(request)};
  if (!devices.front().cuda || request.starts_with("cuda:")) return devices;
  while (devices.size() < at::getNumGPUs())
    devices.push_back({.cuda = true, .index = static_cast<int>(devices.size())});
  return devices;
}

std::string CauseOf(const std::exception& error) {
  if (GpuTroubleIn(error) == GpuTrouble::kNoRoom) return "the GPU's memory ran out";
  const std::string_view cause = error.what();
  return std::string(cause.substr(0, cause.find('\n')));
}

// Only LibTorch's allocator has a type for running out. On a full card cuDNN finds no engine for a
// convolution, and neither it nor cuBLAS can make a handle. If such an error hides a fault, the next call
// shows that.
GpuTrouble GpuTroubleIn(const std::exception& error) {
  const auto* const from_libtorch = dynamic_cast<const c10::Error*>(&error);
  if (from_libtorch == nullptr) return GpuTrouble::kNone;
  const auto says = [&](std::initializer_list<const char*> any) {
    return std::ranges::any_of(
        any, [&](const char* words) { return from_libtorch->msg().find(words) != std::string::npos; });
  };
  if (says({"DefaultCPUAllocator"})) return GpuTrouble::kNone;
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
      says({"out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED", "unable to find an engine",
            "STATUS_NOT_INITIALIZED", "CUDNN_STATUS_INTERNAL_ERROR"}))
    return GpuTrouble::kNoRoom;
  return says({"CUDA", "cuda", "CUBLAS", "CUDNN", "cuDNN"}) ? GpuTrouble::kFault : GpuTrouble::kUnfit;
}

bool CpuHasBfloat16() {
#ifdef __x86_64__
  // oneDNN does the products, and can be told to leave instructions alone.
  const auto onednn = c10::Dispatcher::singleton().findSchema({"mkldnn::_is_mkldnn_bf16_supported", ""});
  return __builtin_cpu_supports("avx512bf16") != 0 && onednn && onednn->typed<bool()>().call();
#else
  return false;
#endif
}

void ForbidTf32() {
  setenv("NVIDIA_TF32_OVERRIDE", "0", /*replace=*/1);
  unsetenv("TORCH_ALLOW_TF32_CUBLAS_OVERRIDE");
}

void ConfigureCompute(int threads) {
  at::set_num_threads(threads);
  at::Context& context = at::globalContext();
  context.setAllowTF32CuBLAS(false);
  context.setAllowTF32CuDNN(false);
  context.setAllowFP16ReductionCuBLAS(false);
  context.setAllowBF16ReductionCuBLAS(false);
  // cuDNN builds a plan for each thread and shape, and flash attention needs none.
  context.setSDPUseCuDNN(false);
  context.setDeterministicCuDNN(true);
  context.setBenchmarkCuDNN(false);
}

}  // namespace hack
