#include "core/training/recipes.h"

namespace hack {

TrainingPlan PaperPlan(Training& training) {
  const FitProblem& problem = training.problem;
  std::vector<Point> shuffled;
  for (const std::int64_t index : training.generator.Permutation(problem.particles.size())) {
    shuffled.push_back(problem.particles[index]);
  }
  return {.inputs = InputsOf(problem.members),
          .targets = Targets(shuffled, {}, 0, training.weights.device()),
          .rule = Optimiser::Rule::kSgd,
          .last_rate = problem.options.schedule.learning_rate / 1000,
          .reassigning = Reassigning::kBeforeEachStep};
}

}  // namespace hack
