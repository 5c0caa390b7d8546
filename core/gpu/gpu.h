#pragma once

// All that needs the CUDA toolkit to compile. cuda/ has it, and absent.cc stands in for it in a CPU build,
// where no device is a GPU.

#include <cstdint>
#include <functional>
#include <string>

#include "core/head/disk_loss.h"

namespace hack::gpu {

struct Card {
  std::string name;
  std::string id;  // the same in every process, whichever cards are visible to it
  std::uint64_t memory = 0;
  bool has_bfloat16 = false;
  bool is_exclusive = false;  // only one process at a time can use it
};

// This alone makes no context, so it leaves the card free for other processes.
Card Describe(int index);

// Gives the driver back what this process has cached, and returns what is then free.
std::uint64_t ReclaimMemory(int index);

// For the tensors of this process.
void LimitMemory(int index, std::uint64_t bytes);

// Runs `work` with GPU `index` current and a stream of its own, so that classes overlap. Waits for the
// stream.
void OnOwnStream(int index, const std::function<void()>& work);

// Runs `work` on one of a few threads that never end, each with a stream of its own, and waits for that.
// LibTorch makes cuDNN's plans anew for each thread, and never frees them.
void OnLastingThread(int index, const std::function<void()>& work);

// The rest is for use within OnOwnStream(). It queues work on that stream, and does not wait for it.

void PlaceRows(const LossRows& step);
void DifferentiateRows(const LossRows& step, float* gradients);

// Runs `step` at a time when no graph is being captured. Anything that may call cuBLAS or cuDNN goes through
// this, Replaying() or OnLastingThread(), since their first call on a thread can break another's capture.
void BetweenCaptures(const std::function<void()>& step);

// Returns a function that does what `step` does. After its first calls it replays a CUDA graph, so `step`
// must queue the same work on the same memory each time, and never wait.
std::function<void()> Replaying(const std::function<void()>& step);

}  // namespace hack::gpu
