#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/device/device.h"
#include "core/encoders/safetensors.h"
#include "core/random/generator.h"

namespace hack {

at::Device TorchDevice(const Device& device);

// A network's named float32 tensors. Layers ask for theirs as they are built, and get either new ones to
// train or those of a saved file, so one constructor serves both.
class Weights {
 public:
  // Each source must last until the network is built.
  Weights(Generator& generator, const Device& device)
      : generator_(&generator), device_(TorchDevice(device)) {}
  Weights(std::string_view safetensors, const Device& device)
      : saved_(ReadSafetensors(safetensors)), device_(TorchDevice(device)) {}

  // These throw Error if a saved tensor is missing or has another shape.
  at::Tensor Uniform(const std::string& name, at::IntArrayRef shape, double bound);
  at::Tensor Filled(const std::string& name, at::IntArrayRef shape, float value);
  at::Tensor Untrained(const std::string& name, at::IntArrayRef shape, float value);

  // A tensor of the saved file, which is not kept here.
  at::Tensor Saved(const std::string& name, at::IntArrayRef shape) const;
  bool IsSaved(const std::string& name) const { return saved_.contains(name); }

  std::vector<at::Tensor> Trainable() const;
  const std::map<std::string, at::Tensor>& tensors() const { return tensors_; }
  std::string Save() const;
  at::Device device() const { return device_; }

 private:
  at::Tensor Declare(const std::string& name, at::IntArrayRef shape, bool trained,
                     const std::function<float()>& draw);

  Generator* generator_ = nullptr;
  TensorViews saved_;
  at::Device device_;
  std::map<std::string, at::Tensor> tensors_;
};

}  // namespace hack
