#pragma once

// Tests HACK's kernels on a GPU in a process of its own, since after a fault CUDA lets a process do nothing
// more.

#include <stop_token>
#include <string>

#include "core/training/fit.h"
#include "server/jobs/card_records.h"

namespace hack {

struct CheckOutcome {
  GpuUse use = GpuUse::kGraphs;  // the most that passed
  std::string fault;             // of the first use that did not
  bool is_inconclusive = false;  // memory ran out or the card was busy, so nothing is known about the kernels
};

// Tries `most`, and then each lesser use. On a card that takes one process at a time, the caller must not
// have used it yet.
CheckOutcome CheckCard(const Device& device, GpuUse most, const std::stop_token& stop = {});

// `hackd probe`, which is that process. It prints any fault, and returns the exit status.
int RunProbe(const Device& device, bool uses_graphs);

Engine EngineFor(GpuUse use);

}  // namespace hack
