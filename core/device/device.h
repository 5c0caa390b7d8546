#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace hack {

struct Device {
  bool cuda = false;
  int index = 0;

  std::string Name() const;  // "cpu" or "cuda:N"
};

// Takes "auto", "cpu", "cuda" or "cuda:N". Throws Error, with the cause, for a GPU that is not there.
Device ChooseDevice(std::string_view request);

// As ChooseDevice(), but "auto" and "cuda" give every visible GPU.
std::vector<Device> ChooseDevices(std::string_view request);

// What went wrong, in one line for users. LibTorch follows its own first line with a stack trace.
std::string CauseOf(const std::exception& error);

// Why no GPU can be used, or empty if one can.
std::string WhyNoGpu();

// What an exception says about the GPU, if it came from work on one.
enum class GpuTrouble : std::uint8_t {
  kNone,
  kNoRoom,
  kUnfit,  // it cannot do this work, as when half precision overflows, but is sound
  kFault,  // CUDA lets the process do nothing more there
};
GpuTrouble GpuTroubleIn(const std::exception& error);

// Whether the CPU has instructions for bfloat16 products. Without them that is slower than float32.
bool CpuHasBfloat16();

// Overrules the variables that would cut float32 products short, as NVIDIA's containers set them. Call it
// before any thread starts.
void ForbidTf32();

// Sets LibTorch's process-wide state: its threads, and arithmetic that is repeatable and full float32.
void ConfigureCompute(int threads);

}  // namespace hack
