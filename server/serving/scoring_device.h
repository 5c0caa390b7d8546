#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <map>
#include <mutex>
#include <string>

#include "core/device/device.h"

namespace hack {

// Where each model scores. One that the GPU has no room for, or cannot compute, goes to the CPU for some
// minutes. After a fault all do, for good, since CUDA lets this process use the GPU no more. Thread-safe.
class ScoringDevice {
 public:
  // `gpu_memory` is for the tensors of all models.
  ScoringDevice(const Device& device, std::uint64_t gpu_memory) : device_(device), gpu_memory_(gpu_memory) {}

  Device For(std::int64_t model_id) const;

  // Call it before loading a model there. Until then this process keeps off the card.
  void Prepare(const Device& device);

  // Takes what was thrown on the GPU. Returns whether the model has thereby gone to the CPU.
  bool GiveWay(std::int64_t model_id, const std::string& model_name, const std::exception& error);

  // What went wrong with the GPU, or empty.
  std::string fault() const;

 private:
  const Device device_;
  const std::uint64_t gpu_memory_;
  mutable std::mutex mutex_;  // guards all below
  bool is_prepared_ = false;
  std::string fault_;
  std::map<std::int64_t, std::chrono::steady_clock::time_point> on_cpu_until_;
};

}  // namespace hack
