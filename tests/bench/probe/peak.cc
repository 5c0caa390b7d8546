#include <iostream>

#include "tests/bench/probe/probe.h"

namespace hack {

#ifdef __x86_64__
// Twelve sums that do not wait for each other. In STEP, \sum is the number of one's register.
#define HACK_TWELVE(STEP)                                                                              \
  [] {                                                                                                 \
    asm volatile(".irp sum,0,1,2,3,4,5,6,7,8,9,10,11\n" STEP "\n.endr" ::                              \
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                       "xmm10", "xmm11");                                                              \
  }

namespace {

double PerSecond(int products, const auto& twelve) {
  constexpr int kTurns = 50'000'000;
  const auto start = std::chrono::steady_clock::now();
  for (int turn = 0; turn < kTurns; ++turn) twelve();
  return 12.0 * kTurns * products / SecondsSince(start);
}

double FloatPeak() {
  if (__builtin_cpu_supports("avx512f"))
    return PerSecond(16, HACK_TWELVE("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\sum"));
  return PerSecond(8, HACK_TWELVE("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\sum"));
}

double BytePeak() {
  if (__builtin_cpu_supports("avx512vnni"))
    return PerSecond(64, HACK_TWELVE("vpdpbusd %%zmm14, %%zmm15, %%zmm\\sum"));
  if (__builtin_cpu_supports("avxvnni"))
    return PerSecond(32, HACK_TWELVE("%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\sum"));
  // Without VNNI, each vector of products takes two such multiplications.
  if (__builtin_cpu_supports("avx512bw"))
    return PerSecond(32, HACK_TWELVE("vpmaddubsw %%zmm14, %%zmm15, %%zmm\\sum"));
  return PerSecond(16, HACK_TWELVE("vpmaddubsw %%ymm14, %%ymm15, %%ymm\\sum"));
}

}  // namespace

void TimePeak() { std::cout << FloatPeak() << ' ' << BytePeak() << '\n'; }
#else
void TimePeak() { throw std::runtime_error("the peak is measured only on x86"); }
#endif

}  // namespace hack
