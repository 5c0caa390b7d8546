// With every class's encoder loaded, measures how much better a suggested class fits. A model that is not
// screened has no suggestions yet, and looks for them among the images beyond the particles.

#include <algorithm>
#include <limits>

#include "core/screening/screened_fit.h"
#include "server/jobs/job_run.h"
#include "server/stages/shared.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

void RunReview(JobRun& job) {
  constexpr std::uint64_t kWeightsBytes = 1 << 20;
  const TrainingOptions& training = job.draft().settings.training;
  if (training.encoder.recipe != Recipe::kAnchored) return;
  ReviewStore& reviews = job.store().reviews();
  const std::size_t classes = job.store().models().Classes(job.draft().id, {}).size();
  const std::vector<DraftClass> unreviewed = reviews.Unreviewed(job.draft());
  if (classes < 2 || unreviewed.empty()) return;

  const std::size_t largest = unreviewed.front().distinct_count;
  const std::uint64_t class_bytes = kWeightsBytes + std::min(largest, training.encoder.BankSize(largest)) *
                                                        training.encoder.RowShape().RowBytes();
  const std::uint64_t bytes = TrainingBytes(training, largest) + classes * class_bytes;
  Workload workload{.side_by_side = job.capacity().Workers(1, bytes),
                    .bytes = bytes,
                    .runs_networks = Scorer::WantsGpu(training.encoder)};
  for (const DraftClass& reviewed : unreviewed) {
    workload.tasks.push_back(
        {.weight = static_cast<double>(reviewed.distinct_count),
         .key = std::to_string(reviewed.number),
         .own_class = reviewed,
         .save = [&reviews, draft = job.shared_draft(), reviewed](const TaskOutcome& found) {
           reviews.SaveReview(*draft, reviewed, found.inputs);
         }});
  }
  job.Execute(std::move(workload));
}

// A margin takes no account of regions.
EncoderSpec ForWholeImages(EncoderSpec encoder) {
  encoder.details.reset();
  return encoder;
}

struct Reviewer {
  Reviewer(DaemonLink& daemon, const EncoderSpec& encoder, const Device& device)
      : scorer(ForWholeImages(encoder), device) {
    if (encoder.IsScreened()) leaders = daemon.ReadLeaders();
    daemon.ForEachClass(
        [&](std::string name, SavedClass saved) { scorer.Add(std::move(name), std::move(saved)); });
    scorer.SetOpinion(daemon.ReadOpinion());
  }

  Scorer scorer;
  Leaders leaders;
};

Work MakeReviewWork() {
  return [shared = Shared<Reviewer>()](DaemonLink& daemon, const TaskBrief& task, const Device& device) {
    const EncoderSpec& encoder = task.training.encoder;
    const std::size_t number = task.own_class.number;
    const double beyond = encoder.IsScreened() ? std::numeric_limits<double>::max() : Scorer::kSuspectNorm;
    const Features suspects =
        daemon.ReadFeatures(encoder.RowShape(), {.class_number = number, .beyond_norm = beyond});
    TaskOutcome outcome;
    if (suspects.empty()) return outcome;
    const auto& [scorer, leaders] =
        shared.Get([&] { return std::make_unique<Reviewer>(daemon, encoder, device); });
    for (Verdict& verdict :
         scorer.Judge(UnderLeaders(suspects, leaders), std::vector(suspects.size(), std::optional(number))))
      outcome.inputs.push_back({suspects.hash(outcome.inputs.size()), std::move(verdict.results)});
    return outcome;
  };
}

}  // namespace

Stage ReviewStage() { return {"review", RunReview, MakeReviewWork}; }

}  // namespace hack
