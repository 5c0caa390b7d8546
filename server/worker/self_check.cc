#include "server/worker/self_check.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "core/check/check.h"
#include "server/worker/child_process.h"

namespace hack {
namespace {

constexpr int kProbeFoundFault = 1;
constexpr int kProbeCouldNotTell = 75;
constexpr std::chrono::minutes kLongestProbe(5);  // a driver may first compile every kernel for a new card

std::string FaultIn(const Ending& ending) {
  if (!ending.status) return "the check did not end";
  return ending.output.empty() ? fmt::format("the check died ({})", CauseOfDeath(*ending.status))
                               : ending.output;
}

}  // namespace

CheckOutcome CheckCard(const Device& device, GpuUse most, const std::stop_token& stop) {
  CheckOutcome outcome{.use = GpuUse::kPlain};
  for (const GpuUse use : {GpuUse::kGraphs, GpuUse::kKernels}) {
    if (use < most || stop.stop_requested()) continue;
    std::vector<std::string> arguments{"hackd", "probe", "--device=" + device.Name()};
    if (use == GpuUse::kGraphs) arguments.emplace_back("--graphs");
    const Ending ending = RunToEnd(kOwnProgram, arguments, OwnEnvironment(), kLongestProbe, stop);
    if (ending.status == 0) return {use, outcome.fault};
    if (ending.status == W_EXITCODE(kProbeCouldNotTell, 0) || ending.status == W_EXITCODE(0, SIGKILL))
      return {GpuUse::kPlain, FaultIn(ending), true};
    if (outcome.fault.empty()) outcome.fault = FaultIn(ending);
  }
  return outcome;
}

int RunProbe(const Device& device, bool uses_graphs) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  ConfigureCompute(1);
  try {
    const std::string fault =
        FindDisagreement(device, EngineFor(uses_graphs ? GpuUse::kGraphs : GpuUse::kKernels));
    fmt::print("{}", fault);
    return fault.empty() ? 0 : kProbeFoundFault;
  } catch (const std::exception& error) {
    fmt::print("{}", CauseOf(error));
    const bool is_busy = CauseOf(error).find("busy or unavailable") != std::string::npos;
    return is_busy || GpuTroubleIn(error) == GpuTrouble::kNoRoom ? kProbeCouldNotTell : kProbeFoundFault;
  }
}

Engine EngineFor(GpuUse use) {
  if (use == GpuUse::kKernels) return Engine::kFusedWithoutGraphs;
  return use == GpuUse::kPlain ? Engine::kPlain : Engine::kFused;
}

}  // namespace hack
