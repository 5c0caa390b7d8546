// LibTorch's operations on a pretend card: each is the CPU's, over the card's memory. It refuses what a real
// card refuses or has been known to fault on.

#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include <array>
#include <optional>

#include "tests/pretend/card.h"
#include "tests/pretend/memory.h"
#include "tests/pretend/stream.h"

namespace hack::pretend {
namespace {

using Stack = torch::jit::Stack;

// What a real card leaves to cuBLAS and cuDNN, which sum half precision in float32.
constexpr std::array kLibraryOperations{"addmm", "bmm", "convolution", "convolution_backward", "mm"};

constexpr c10::DispatchKeySet kOnCard(c10::DispatchKey::CUDA);

at::Tensor EmptyStrided(c10::IntArrayRef sizes, c10::IntArrayRef strides, std::optional<at::ScalarType> type,
                        std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                        std::optional<bool> /*pinned*/) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_strided_generic(sizes, strides, CardAllocator(), kOnCard,
                                           type.value_or(at::kFloat));
}

at::Tensor Empty(c10::IntArrayRef sizes, std::optional<at::ScalarType> type,
                 std::optional<at::Layout> /*layout*/, std::optional<at::Device> device,
                 std::optional<bool> /*pinned*/, std::optional<at::MemoryFormat> format) {
  const c10::OptionalDeviceGuard guard(device);
  return at::detail::empty_generic(sizes, CardAllocator(), kOnCard, type.value_or(at::kFloat), format);
}

void Become(const at::Tensor& tensor, const at::Tensor& larger) {
  tensor.unsafeGetTensorImpl()->set_storage_keep_dtype(larger.storage());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(larger.sizes(), larger.strides());
}

const at::Tensor& Resize(const at::Tensor& tensor, c10::IntArrayRef sizes,
                         std::optional<at::MemoryFormat> format) {
  if (tensor.sizes() != sizes || format) {
    TORCH_CHECK(tensor.numel() == 0, "the pretend device resizes only empty tensors");
    Become(tensor, Empty(sizes, tensor.scalar_type(), {}, tensor.device(), {}, format));
  }
  return tensor;  // NOLINT(bugprone-return-const-ref-from-parameter): LibTorch's signature
}

at::Tensor& Copy(at::Tensor& to, const at::Tensor& from, bool /*non_blocking*/) {
  const int card = to.is_cuda() ? to.device().index() : from.device().index();
  Touch(card);
  if (to.is_cuda() != from.is_cuda()) Stream::OfThisThread().Wait("a copy to or from the host");
  if (!from.is_cuda() && (from.dim() >= 3 || from.scalar_type() == at::kChar))
    Record("upload", card, c10::str(from.sizes()));
  Stream::OfThisThread().Launch([target = HostView(to), source = HostView(from)] {
    const c10::impl::ExcludeDispatchKeyGuard no_autograd(c10::autograd_dispatch_keyset_with_ADInplaceOrView);
    target.copy_(source);
  });
  return to;
}

// One call of an operation, with the arguments that the CPU's version takes.
class HostCall {
 public:
  HostCall(const c10::OperatorHandle& operation, const Stack& given) : operation_(operation) {
    for (const c10::IValue& value : given) arguments_.push_back(ForHost(value));
  }

  at::Device device() const {
    return device_.value_or(at::Device(at::kCUDA, static_cast<at::DeviceIndex>(CurrentCard())));
  }

  Stack Run(bool sums_in_float32) const {
    const c10::impl::ExcludeDispatchKeyGuard no_autograd(c10::autograd_dispatch_keyset_with_ADInplaceOrView);
    Stack stack = arguments_;
    const at::ScalarType type = sums_in_float32 ? stack.front().toTensor().scalar_type() : at::kFloat;
    const bool is_half = at::isReducedFloatingType(type);
    if (is_half) ConvertAll(stack, at::kFloat);
    operation_.callBoxed(&stack);
    if (is_half && IsPlanted("overflow")) stack.front().toTensor().fill_(INFINITY);
    if (is_half) ConvertAll(stack, type);
    return stack;
  }

 private:
  static void ConvertAll(Stack& stack, at::ScalarType type) {
    for (c10::IValue& value : stack) {
      if (value.isTensor() && value.toTensor().defined()) value = value.toTensor().to(type);
    }
  }

  at::Tensor ForHost(const at::Tensor& tensor) {
    if (!tensor.defined()) return tensor;
    const std::string& name = operation_.schema().name();
    if (tensor.is_cuda()) {
      TORCH_CHECK(!device_ || device_ == tensor.device(), "tensors of two cards in ", name);
      device_ = tensor.device();
    } else {
      TORCH_CHECK(tensor.dim() == 0, "a CPU tensor beside a card's in ", name);
    }
    return tensor.numel() == 0 ? at::Tensor(at::detail::empty_cpu(tensor.sizes(), tensor.scalar_type()))
                               : HostView(tensor);
  }

  c10::IValue ForHost(const c10::IValue& value) {
    if (value.isTensor()) return ForHost(value.toTensor());
    if (value.isTensorList()) {
      c10::List<at::Tensor> tensors;
      for (const at::Tensor& tensor : value.toTensorVector()) tensors.push_back(ForHost(tensor));
      return tensors;
    }
    if (!value.isDevice()) return value;
    device_ = value.toDevice();
    return at::Device(at::kCPU);
  }

  c10::OperatorHandle operation_;
  Stack arguments_;
  std::optional<at::Device> device_;
};

// The argument that an operation writes its result into, if any.
std::optional<at::Tensor> OutputAmong(const Stack& given, const c10::FunctionSchema& schema,
                                      std::size_t result) {
  const c10::AliasInfo* const alias = schema.returns()[result].alias_info();
  if (alias == nullptr) return std::nullopt;
  TORCH_CHECK(alias->isWrite(), "the pretend device lacks the view ", schema.name());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const c10::AliasInfo* const other = schema.arguments()[i].alias_info();
    if (other != nullptr && *other == *alias) return given[i].toTensor();
  }
  return std::nullopt;
}

void CheckLibraryCall(const std::string& name, const Stack& given, int card) {
  const at::Tensor& first = given.front().toTensor();
  TORCH_CHECK(Stream::OfThisThread().may_call_libraries, name, " might break another thread's capture");
  TORCH_CHECK(first.scalar_type() != at::kBFloat16 || TheSetup().has_bfloat16, "CUBLAS_STATUS_NOT_SUPPORTED");
  if (name == "aten::addmm" && first.storage_offset() * first.element_size() % 16 != 0)
    Break(card, "misaligned address");
  if (name == "aten::convolution" && first.size(1) == 3 && !at::GradMode::is_enabled())
    Record("images", card, c10::str(first.size(0), " ", first.scalar_type()));
}

template <bool kIsOfLibrary>
void RunOnHost(const c10::OperatorHandle& operation, Stack* stack) {
  const c10::FunctionSchema& schema = operation.schema();
  const Stack given = torch::jit::pop(*stack, schema.arguments().size());
  const HostCall call(operation, given);
  Touch(call.device().index());
  if (kIsOfLibrary) CheckLibraryCall(schema.name(), given, call.device().index());
  Stream& stream = Stream::OfThisThread();
  if (schema.name() == "aten::_local_scalar_dense") stream.Wait("item()");

  const Stack results = call.Run(kIsOfLibrary);
  std::vector<std::pair<std::size_t, at::Tensor>> moved;  // the results that the CPU put in memory of its own
  for (std::size_t i = 0; i < results.size(); ++i) {
    stack->push_back(results[i]);
    if (!results[i].isTensor() || !results[i].toTensor().defined()) continue;
    const at::Tensor& result = results[i].toTensor();
    const std::optional<at::Tensor> output = OutputAmong(given, schema, i);
    if (!output || (output->numel() == 0 && result.numel() != 0)) {
      const at::Tensor on_card =
          EmptyStrided(result.sizes(), result.strides(), result.scalar_type(), {}, call.device(), {});
      moved.emplace_back(i, HostView(on_card).copy_(result));
      stack->back() = on_card;
      if (output) Become(*output, on_card);
    }
    if (output) stack->back() = *output;
  }
  if (stream.tape == nullptr) return;
  stream.tape->emplace_back([call, moved] {
    const Stack again = call.Run(kIsOfLibrary);
    for (const auto& [i, target] : moved) target.copy_(again[i].toTensor());
  });
}

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  library.impl("empty.memory_format", Empty);
  library.impl("empty_strided", EmptyStrided);
  library.impl("copy_", Copy);
  library.impl("resize_", Resize);
  library.impl("as_strided", at::native::as_strided_tensorimpl);
  library.impl("view", at::native::view);
  library.impl("_reshape_alias", at::native::_reshape_alias);
  for (const char* const name : kLibraryOperations)
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<&RunOnHost<true>>());
}

TORCH_LIBRARY_IMPL(_, CUDA, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&RunOnHost<false>>());
}

}  // namespace
}  // namespace hack::pretend

namespace at {

// LibTorch looks for its CUDA backend under this name.
struct CUDAHooks : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs /*none*/) {}
  void init() const override {}
  bool isBuilt() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(DeviceIndex /*card*/) const override { return true; }
  int getNumGPUs() const override { return hack::pretend::TheSetup().cards; }
  DeviceIndex deviceCount() const override { return static_cast<DeviceIndex>(getNumGPUs()); }
  Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};

REGISTER_CUDA_HOOKS(CUDAHooks);

}  // namespace at
