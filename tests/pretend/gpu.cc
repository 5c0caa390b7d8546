// core/gpu/gpu.h on the pretend cards, in place of core/gpu/cuda/.

#include "core/gpu/gpu.h"

#include <c10/core/AutogradState.h>
#include <c10/core/DeviceGuard.h>
#include <c10/util/ScopeExit.h>

#include <cstdlib>
#include <future>
#include <utility>

#include "tests/pretend/card.h"
#include "tests/pretend/memory.h"
#include "tests/pretend/stream.h"

namespace hack::gpu {
namespace {

using pretend::CurrentCard;
using pretend::OnHost;
using pretend::Stream;

LossRows KernelArguments(LossRows step) {
  pretend::Touch(CurrentCard());
  if (pretend::IsPlanted("kernel " + std::to_string(step.members)))
    pretend::Break(CurrentCard(), "an illegal memory access was encountered");
  step.outputs = OnHost(step.outputs);
  step.rows = OnHost(step.rows);
  step.anchors = OnHost(step.anchors);
  step.points = OnHost(step.points);
  step.particles = OnHost(step.particles);
  return step;
}

void OnCard(int index, const std::function<void()>& work) {
  pretend::Touch(index);
  const c10::DeviceGuard guard(at::Device(at::kCUDA, static_cast<at::DeviceIndex>(index)));
  work();
}

void Capture(const std::function<void()>& step, pretend::Tape& tape) {
  if (pretend::IsPlanted("capture"))
    pretend::Break(CurrentCard(), "operation failed due to a previous error during capture");
  pretend::Record("capture", CurrentCard());
  Stream::OfThisThread().tape = &tape;
  const auto end = c10::make_scope_exit([] { Stream::OfThisThread().tape = nullptr; });
  step();
}

}  // namespace

Card Describe(int index) {
  const pretend::Setup& setup = pretend::TheSetup();
  return {"a pretend card", std::to_string(index), static_cast<std::uint64_t>(setup.memory),
          setup.has_bfloat16, setup.is_exclusive};
}

std::uint64_t ReclaimMemory(int index) {
  pretend::Touch(index);
  return pretend::TheSetup().memory - pretend::BytesInUse(index);
}

void LimitMemory(int index, std::uint64_t bytes) {
  pretend::Touch(index);
  pretend::SetLimit(index, static_cast<std::int64_t>(bytes));
}

void OnOwnStream(int index, const std::function<void()>& work) {
  if (pretend::IsPlanted("abort")) std::abort();
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  OnCard(index, work);
}

void OnLastingThread(int index, const std::function<void()>& work) {
  std::async(std::launch::async, [&] { BetweenCaptures([&] { OnCard(index, work); }); }).get();
}

void PlaceRows(const LossRows& step) {
  Stream::OfThisThread().Launch([rows = KernelArguments(step)] {
    for (int i = 0; i < rows.members; ++i) PlaceRow(rows, i);
  });
}

void DifferentiateRows(const LossRows& step, float* gradients) {
  Stream::OfThisThread().Launch(
      [rows = KernelArguments(step), out = OnHost(gradients), is_wrong = pretend::IsPlanted("gradient")] {
        for (int i = 0; i < rows.count; ++i) DifferentiateRow(rows, i, out);
        if (is_wrong) out[0] += 1;
      });
}

void BetweenCaptures(const std::function<void()>& step) {
  // On a real card, a second such call waits for a capture that is waiting for the first.
  TORCH_CHECK(!std::exchange(Stream::OfThisThread().may_call_libraries, true),
              "BetweenCaptures() within itself");
  const auto end = c10::make_scope_exit([] { Stream::OfThisThread().may_call_libraries = false; });
  step();
}

std::function<void()> Replaying(const std::function<void()>& step) {
  return [step, runs = 0, tape = pretend::Tape()]() mutable {
    constexpr int kPlainRuns = 2;
    BetweenCaptures([&] {
      if (const int run = runs++; run <= kPlainRuns) return run < kPlainRuns ? step() : Capture(step, tape);
      pretend::Touch(CurrentCard());
      for (const std::function<void()>& work : tape) work();
    });
  };
}

}  // namespace hack::gpu
