#include <chrono>
#include <future>
#include <iomanip>
#include <vector>

#include "core/check/check.h"

namespace hack {
namespace {

double ImagesEachSecond(const FitProblem& problem, const Device& device, int side_by_side) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<void>> classes;
  classes.reserve(side_by_side);
  for (int i = 0; i < side_by_side; ++i) {
    classes.push_back(std::async(std::launch::async, [&] {
      ConfigureCompute(1);
      FitClass(problem, device, [](double) {});
    }));
  }
  for (std::future<void>& pending : classes) pending.get();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  return static_cast<double>(side_by_side * problem.members.size() * problem.options.schedule.epochs) /
         seconds.count();
}

}  // namespace

bool PrintCheck(const Device& device, int side_by_side, std::ostream& out) {
  const std::string fault = FindDisagreement(device);
  out << "the kernels on " << device.Name()
      << (fault.empty() ? " agree with LibTorch on the CPU" : " are wrong: " + fault)
      << "\n\nimages trained a second; classes at once: " << side_by_side
      << "\nrecipe    encoder      kernels  plain loss\n"
      << std::fixed << std::setprecision(0);
  for (const Architecture architecture : {Architecture::kLeNet, Architecture::kResNet20}) {
    for (const Recipe recipe : {Recipe::kAnchored, Recipe::kPaper}) {
      const bool lenet = architecture == Architecture::kLeNet;
      FitProblem problem =
          device.cuda ? MadeUpProblem(Completed({recipe, architecture}), 6000, lenet ? 30 : 10)
                      : MadeUpProblem(Completed({recipe, architecture}), lenet ? 1024 : 64, lenet ? 6 : 2);
      out << std::left << std::setw(10) << NameOf(recipe) << std::setw(8) << NameOf(architecture)
          << std::right;
      for (const Engine engine : {Engine::kFused, Engine::kPlain}) {
        problem.engine = engine;
        const bool is_usable = fault.empty() || engine == Engine::kPlain;
        is_usable ? out << std::setw(12) << ImagesEachSecond(problem, device, side_by_side)
                  : out << std::setw(12) << "-";
      }
      out << '\n' << std::flush;
    }
  }
  return fault.empty();
}

}  // namespace hack
