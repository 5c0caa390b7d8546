#include <ATen/TensorOperators.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "core/check/check.h"
#include "core/encoders/weights.h"
#include "core/gpu/gpu.h"
#include "core/head/polar_head.h"
#include "core/training/targets.h"

namespace hack {
namespace {

// More than a block of threads, and no multiple of a vector.
constexpr int kMembers = 700;
constexpr int kNegatives = 101;
constexpr int kBatchSize = 300;

struct Outcome {
  at::Tensor points;
  at::Tensor gradient;
  std::vector<Point> particles;  // as reassigned
  double cost = 0;
};

at::Tensor Normals(std::int64_t rows, std::int64_t columns, Generator& generator) {
  std::vector<float> values(rows * columns);
  std::ranges::generate(values, [&] { return static_cast<float>(0.6 * generator.Normal()); });
  return at::tensor(values).view({rows, columns});
}

Outcome Run(const Objective& objective, at::Device device, bool anchored) {
  Generator generator(0, "check");
  const Packing particles = Sunflower(kMembers);
  const int count = kMembers + (anchored ? kNegatives : 0);
  const Targets targets(particles, anchored ? Normals(count, 2, generator) : at::Tensor(), anchored ? 2 : 0,
                        device);
  std::vector<std::int64_t> rows = generator.Permutation(kMembers);
  while (std::ssize(rows) < count) rows.push_back(std::ssize(rows));
  const StepRows step{Normals(count, anchored ? kHeadColumns : kLift, generator).to(device),
                      at::tensor(rows).to(device), kMembers};
  objective.Place(step, targets);
  Outcome outcome{targets.points.cpu(), objective.Gradient(step, targets).cpu() * kMembers};
  objective.Reassign(step.rows.slice(0, 0, kMembers), kBatchSize, targets);

  outcome.particles = ToPoints(targets.particles);
  const std::vector<Point> points = ToPoints(targets.points);
  for (int i = 0; i < kMembers; ++i) {
    outcome.cost += Distance(points[i], outcome.particles[i]) +
                    targets.loyalty * std::pow(Norm(particles[i]) - Norm(outcome.particles[i]), 2);
  }
  return outcome;
}

std::string CompareKernels(const Device& device, bool anchored) {
  const Outcome wanted = Run(PlainObjective(), at::kCPU, anchored);
  const Outcome found = Run(FusedObjective(), TorchDevice(device), anchored);
  if (!found.points.allclose(wanted.points, 1e-4, 1e-5)) return "the head's points differ";
  if (!found.gradient.allclose(wanted.gradient, 1e-2, 1e-3)) return "the loss's gradient differs";
  if (!std::ranges::is_permutation(found.particles, wanted.particles))
    return "the assignment is not one-to-one";
  if (!(std::abs(found.cost - wanted.cost) < 1e-5 * wanted.cost)) return "the assignment is not the cheapest";
  return "";
}

// Each starts as the one before it comes to capture a graph, which is when its thread first calls cuBLAS and
// cuDNN. An earlier one also places its images while the later ones capture.
std::vector<FittedClass> FitOneAfterAnother(std::span<const FitProblem> problems, const Device& device) {
  std::vector<std::future<FittedClass>> running;
  for (const FitProblem& problem : problems) {
    std::promise<void> warm;
    const std::future<void> is_warm = warm.get_future();
    running.push_back(std::async(std::launch::async, [&problem, &device, warm = std::move(warm)]() mutable {
      std::promise<void> own = std::move(warm);  // it is broken, and so ends the wait, if training throws
      ConfigureCompute(1);
      return FitClass(problem, device, [&, steps = 0](double /*share*/) mutable {
        if (++steps == 2) own.set_value();
      });
    }));
    is_warm.wait();
  }
  std::vector<FittedClass> fitted(running.size());
  std::ranges::transform(running, fitted.begin(), [](std::future<FittedClass>& one) { return one.get(); });
  return fitted;
}

// On a GPU most of these steps are replayed from a graph. No particles are reassigned, since a near tie could
// fall either way. Batch norms magnify rounding, so the last class has only to end.
std::string CompareTraining(const Device& device, Engine engine) {
  const auto small = [&](const Architecture& architecture, int images, int epochs) {
    FitProblem problem = MadeUpProblem({Recipe::kAnchored, architecture, 16}, images, epochs);
    problem.options.schedule.batch_size = 20;
    problem.stepping.engine = engine;
    return problem;
  };
  std::vector problems(device.cuda ? 3 : 1, small(Architecture::kLeNet, 100, 2));
  const std::size_t compared = problems.size();
  if (device.cuda) problems.push_back(small(Architecture::kResNet20, 80, 1));
  const std::vector<FittedClass> found = FitOneAfterAnother(problems, device);
  problems.front().stepping.engine = Engine::kPlain;
  const FittedClass wanted = FitClass(problems.front(), {}, [](double) {});
  for (const FittedClass& one : std::span(found).first(compared)) {
    double gap = 0;
    for (std::size_t i = 0; i < one.results.size(); ++i)
      gap += Distance(one.results[i].point(), wanted.results[i].point());
    if (!(gap < 0.02 * static_cast<double>(one.results.size()))) return "a short training ends elsewhere";
  }
  return "";
}

}  // namespace

std::string FindDisagreement(const Device& device, Engine engine) {
  std::string fault;
  const auto compare = [&] {
    for (const bool anchored : {true, false}) {
      if (fault.empty()) fault = CompareKernels(device, anchored);
    }
  };
  device.cuda ? gpu::OnOwnStream(device.index, compare) : compare();
  return fault.empty() ? CompareTraining(device, engine) : fault;
}

FitProblem MadeUpProblem(const EncoderSpec& spec, int images, int epochs) {
  const FeatureShape shape = spec.RowShape();
  FitProblem problem{.options = {.encoder = spec, .schedule = ScheduleFor(spec.recipe, {.epochs = epochs})},
                     .members = Features(shape),
                     .particles = Sunflower(images)};
  Generator generator(0, "spots");
  std::vector<std::uint8_t> pixels(shape.Values());
  for (int image = 0; image < images; ++image) {
    const Point centre{shape.side * generator.Uniform(), shape.side * generator.Uniform()};
    const double area = shape.side * (0.5 + generator.Uniform());
    for (int i = 0; i < std::ssize(pixels); ++i) {
      const int row = i / shape.side % shape.side;
      const Point apart{i % shape.side - centre.x, row - centre.y};
      pixels[i] = static_cast<std::uint8_t>(255 * std::exp(-apart.SquaredLength() / area));
    }
    problem.members.Append({static_cast<std::uint8_t>(image >> 8), static_cast<std::uint8_t>(image)}, pixels);
  }
  return problem;
}

}  // namespace hack
