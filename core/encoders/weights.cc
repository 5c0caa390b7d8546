#include "core/encoders/weights.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstring>

#include "core/errors/error.h"

namespace hack {

at::Device TorchDevice(const Device& device) {
  return device.cuda ? at::Device(at::kCUDA, static_cast<at::DeviceIndex>(device.index))
                     : at::Device(at::kCPU);
}

at::Tensor Weights::Saved(const std::string& name, at::IntArrayRef shape) const {
  const auto saved = saved_.find(name);
  const std::map<std::string, at::ScalarType> types{
      {"F32", at::kFloat}, {"F16", at::kHalf}, {"BF16", at::kBFloat16}};
  if (saved == saved_.end() || !types.contains(saved->second.type) || shape != saved->second.shape) {
    throw Error(ErrorCode::kCorrupt,
                "the weights do not fit the network: " + name + " is missing or misshapen");
  }
  const at::Tensor tensor = at::empty(shape, types.at(saved->second.type));
  std::memcpy(tensor.data_ptr(), saved->second.bytes.data(), tensor.nbytes());
  return tensor.to(device_, at::kFloat);
}

at::Tensor Weights::Declare(const std::string& name, at::IntArrayRef shape, bool trained,
                            const std::function<float()>& draw) {
  if (generator_ == nullptr) return tensors_[name] = Saved(name, shape);
  const at::Tensor tensor = at::empty(shape, at::kFloat);
  std::generate_n(tensor.data_ptr<float>(), tensor.numel(), draw);
  return tensors_[name] = tensor.to(device_).requires_grad_(trained);
}

at::Tensor Weights::Uniform(const std::string& name, at::IntArrayRef shape, double bound) {
  return Declare(name, shape, true,
                 [&] { return static_cast<float>(bound * (2 * generator_->Uniform() - 1)); });
}

at::Tensor Weights::Filled(const std::string& name, at::IntArrayRef shape, float value) {
  return Declare(name, shape, true, [value] { return value; });
}

at::Tensor Weights::Untrained(const std::string& name, at::IntArrayRef shape, float value) {
  return Declare(name, shape, false, [value] { return value; });
}

std::vector<at::Tensor> Weights::Trainable() const {
  std::vector<at::Tensor> trainable;
  for (const auto& [name, tensor] : tensors_) {
    if (tensor.requires_grad()) trainable.push_back(tensor);
  }
  return trainable;
}

std::string Weights::Save() const {
  std::vector<at::Tensor> on_host;
  TensorViews views;
  for (const auto& [name, tensor] : tensors_) {
    const at::Tensor& copy = on_host.emplace_back(tensor.detach().cpu().contiguous());
    views[name] = {
        "F32", copy.sizes().vec(), {static_cast<const std::uint8_t*>(copy.data_ptr()), copy.nbytes()}};
  }
  return WriteSafetensors(views);
}

}  // namespace hack
