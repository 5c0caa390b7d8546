#include "core/training/recipes.h"

namespace hack {

void TrainPaper(const Training& training) {
  const FitProblem& problem = training.problem;
  std::vector<Point> shuffled;
  for (const std::int64_t index : training.generator.Permutation(problem.particles.size())) {
    shuffled.push_back(problem.particles[index]);
  }
  Trainer trainer(training, InputsOf(problem.members), Targets(shuffled, {}, 0, training.weights.device()),
                  Optimiser::Rule::kSgd);
  const double first_rate = problem.options.schedule.learning_rate;
  for (int epoch = 0; epoch < training.Epochs(); ++epoch) {
    trainer.RunEpoch(epoch, CosineRate(first_rate, first_rate / 1000, epoch, training.Epochs()),
                     epoch % 2 == 0 ? Dealing::kBeforeEachStep : Dealing::kNever);
  }
}

}  // namespace hack
