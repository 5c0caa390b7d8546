#include <algorithm>
#include <cmath>

#include "core/scoring/bank.h"
#include "core/scoring/scorer.h"
#include "tests/paper/lab/step.h"

namespace hack::lab {
namespace {

// A checkpoint has the bytes of each weight, without its shape.
std::string WeightsIn(std::string_view checkpoint, std::string_view final_weights) {
  const TensorViews then = ReadSafetensors(checkpoint);
  TensorViews weights = ReadSafetensors(final_weights);
  for (auto& [name, tensor] : weights) tensor.bytes = then.at(name).bytes;
  return WriteSafetensors(weights);
}

// The class, with its rivals' banks, as a model would hold it. The experiments study the encoder alone, which
// is what gives the norm in the first edition.
Scorer ScorerOf(const FitProblem& problem, std::string weights, const Device& device) {
  EncoderSpec encoder = problem.options.encoder;
  encoder.edition = 1;
  SavedClass saved{.weights = std::move(weights), .mean = problem.members.Mean()};
  if (encoder.recipe == Recipe::kAnchored) saved.bank = SaveBank(problem.members.Head(encoder.BankSize(0)));
  while (saved.rivals.size() < problem.rivals.size()) saved.rivals.push_back(saved.rivals.size() + 1);
  Scorer scorer(encoder, device);
  scorer.Add(problem.class_name, std::move(saved));
  for (const Features& rival : problem.rivals) scorer.Add("", {.bank = SaveBank(rival.Head(kBankSize))});
  return scorer;
}

}  // namespace

// Trains as a worker does, and scores `queries` as the daemon does: at each share of the training in
// `moments`, and at its end.
void Fit(Step& step) {
  const FitProblem problem = step.Problem();
  const std::vector<double> moments = step.Numbers("moments");
  std::vector<std::string> checkpoints;
  double done = 0;
  const FittedClass fitted = FitClass(
      problem, step.device(), [&](double share) { step.Report(done = share); },
      [&](const std::function<std::string()>& checkpoint) {
        while (checkpoints.size() < moments.size() && done >= moments[checkpoints.size()])
          checkpoints.push_back(checkpoint());
      });

  const Features queries = step.Rows("queries");
  const std::vector<std::optional<std::size_t>> wanted(queries.size(), 0);
  std::vector<float> places;
  const auto place = [&](std::string weights) {
    for (const Verdict& verdict :
         ScorerOf(problem, std::move(weights), step.device()).Judge(queries, wanted)) {
      const Results& at = verdict.results;
      for (const double value : {at.x, at.y, at.norm, static_cast<double>(at.kind.value_or(0))})
        places.push_back(value);
    }
  };
  for (const std::string& checkpoint : checkpoints) place(WeightsIn(checkpoint, fitted.weights));
  place(fitted.weights);
  step.Give("places", places, {std::ssize(checkpoints) + 1, std::ssize(queries), 4});
}

}  // namespace hack::lab
