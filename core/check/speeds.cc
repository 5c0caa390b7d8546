#include <algorithm>
#include <chrono>
#include <format>
#include <future>
#include <optional>
#include <vector>

#include "core/check/check.h"
#include "core/gpu/gpu.h"

namespace hack {
namespace {

using Stopwatch = std::chrono::steady_clock;

class TimeIsUp : public std::exception {};

// Of one class, for a few seconds from the end of its first step.
double ImagesEachSecond(const FitProblem& problem, const Device& device) {
  constexpr std::chrono::seconds kLongest(3);
  ConfigureCompute(1);
  std::optional<Stopwatch::time_point> start;
  double first = 0;
  double last = 0;
  try {
    FitClass(problem, device, [&](double share) {
      if (!start) {
        start = Stopwatch::now();
        first = share;
      } else if (share >= 1 || Stopwatch::now() - *start > kLongest) {
        last = share;
        throw TimeIsUp();
      }
    });
  } catch (const TimeIsUp&) {
    const std::chrono::duration<double> seconds = Stopwatch::now() - start.value_or(Stopwatch::now());
    return (last - first) * static_cast<double>(problem.members.size()) * problem.options.schedule.epochs /
           seconds.count();
  }
  return 0;
}

std::string SpeedOf(const FitProblem& problem, const Device& device, int side_by_side) {
  std::vector<std::future<double>> classes(side_by_side);
  for (std::future<double>& pending : classes)
    pending = std::async(std::launch::async, ImagesEachSecond, std::cref(problem), device);
  try {
    double speed = 0;
    for (std::future<double>& pending : classes) speed += pending.get();
    return std::format("{:.0f}", speed);
  } catch (const std::exception& error) {
    if (GpuTroubleIn(error) != GpuTrouble::kNoRoom) throw;
    return "no room";
  }
}

}  // namespace

void PrintSpeeds(const Device& device, Engine engine, int side_by_side, std::ostream& out) {
  constexpr std::string_view kLine = "{:10}{:8}{:>9}{:>12}{:>12}\n";
  out << "\nimages trained a second\n"
      << std::format(kLine, "recipe", "encoder", "at once", "kernels", "LibTorch");
  for (const Architecture& architecture : {Architecture::kLeNet, Architecture::kResNet20}) {
    for (const Recipe recipe : {Recipe::kAnchored, Recipe::kPaper}) {
      const int on_cpu = architecture == Architecture::kLeNet ? 1024 : 64;
      FitProblem problem =
          MadeUpProblem(Completed({recipe, architecture}), device.cuda ? 6000 : on_cpu, device.cuda ? 30 : 6);
      const std::uint64_t room = device.cuda ? gpu::ReclaimMemory(device.index) : UINT64_MAX;
      const auto at_once = static_cast<int>(std::clamp<std::uint64_t>(
          room / TrainingGpuBytes(problem.options, problem.members.size()), 1, side_by_side));
      problem.stepping.engine = engine;
      const std::string own = engine == Engine::kPlain ? "-" : SpeedOf(problem, device, at_once);
      problem.stepping.engine = Engine::kPlain;
      out << std::format(kLine, NameOf(recipe), NameOf(architecture), at_once, own,
                         SpeedOf(problem, device, at_once))
          << std::flush;
    }
  }
}

}  // namespace hack
