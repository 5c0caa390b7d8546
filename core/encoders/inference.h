#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/Parallel.h>
#include <c10/core/InferenceMode.h>

#include <functional>
#include <utility>

#include "core/device/device.h"
#include "core/gpu/gpu.h"

namespace hack {

// Runs `work` for a caller on any thread. What it makes on a GPU is then ready for any stream.
inline void OnDevice(const Device& device, const std::function<void()>& work) {
  device.cuda ? gpu::OnLastingThread(device.index, work) : work();
}

// Runs a network's forward passes, with no gradients, for a caller on any thread.
inline void Infer(const Device& device, const std::function<void()>& passes) {
  OnDevice(device, [&] {
    thread_local bool has_thread_count = false;  // OpenMP keeps one for each calling thread
    if (!std::exchange(has_thread_count, true)) at::init_num_threads();
    const c10::InferenceMode no_gradients;
    passes();
  });
}

}  // namespace hack
