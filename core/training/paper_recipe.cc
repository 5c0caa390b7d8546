#include "core/training/disk_tensors.h"
#include "core/training/optimiser.h"
#include "core/training/recipes.h"
#include "core/training/targets.h"

namespace hack {

void TrainPaper(const Training& training) {
  const FitProblem& problem = training.problem;
  const at::Device device = training.weights.device();
  const Batch members = Batch::Of(problem.members, {}, device);
  const std::vector<at::Tensor> parameters = training.weights.Trainable();
  const double first_rate = problem.options.schedule.learning_rate;

  std::vector<Point> shuffled;
  for (const std::int64_t index : training.generator.Permutation(problem.particles.size())) {
    shuffled.push_back(problem.particles[index]);
  }
  Targets targets(std::move(shuffled), /*loyalty=*/0);

  training.ForEachBatch([&](int epoch, std::span<const std::int64_t> rows) {
    const at::Tensor points = ExpMap(training.network.Tangents(members.Rows(rows), Mode::kTraining));
    if (epoch % 2 == 0) targets.Reassign(rows, ToPoints(points));
    // The Riemannian gradient: the Euclidean one at each point, times the inverse of the metric there.
    const at::Tensor held = points.detach().requires_grad_();
    Distances(held, ToTensor(targets.Of(rows), device)).mean().backward();
    points.backward(held.grad() * (Room(points.detach()).square() / 4).unsqueeze(1));
    SgdStep(parameters, CosineRate(first_rate, first_rate / 1000, epoch, training.Epochs()));
  });
}

}  // namespace hack
