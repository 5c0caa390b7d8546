#pragma once

// All that needs the CUDA toolkit to compile. cuda/ has it, and absent.cc stands in for it in a CPU build,
// where no device is a GPU. Work is queued on the calling thread's stream, and nothing here waits for it.

#include <cstdint>
#include <functional>

#include "core/head/disk_loss.h"
#include "core/matching/reassignment.h"

namespace hack::gpu {

void PlaceRows(const LossRows& step);
void DifferentiateRows(const LossRows& step, float* gradients);
void ReassignBatches(const Reassignment& reassignment);

// Runs `work` with GPU `index` current and a stream of its own, so that classes overlap. Waits for the
// stream.
void OnOwnStream(int index, const std::function<void()>& work);

// Runs `work` on one of a few threads that never end, with the caller's stream, and waits for it. LibTorch
// makes cuDNN's plans anew for each thread, and never frees them.
void OnLastingThread(int index, const std::function<void()>& work);

// Returns a function that does what `step` does. After its first calls it replays a CUDA graph, so `step`
// must queue the same work on the same memory each time, and never wait. For use within OnOwnStream().
std::function<void()> Replaying(const std::function<void()>& step);

std::uint64_t TotalMemory(int index);

// For the tensors of this process.
void LimitMemory(int index, std::uint64_t bytes);

}  // namespace hack::gpu
