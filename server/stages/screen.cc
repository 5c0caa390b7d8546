// Gives each class a bank of its sound images, so that dirt is nobody's neighbour.

#include <algorithm>

#include "core/scoring/bank.h"
#include "server/jobs/job_run.h"
#include "server/stages/draft_reader.h"
#include "server/stages/shared.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

void RunScreen(JobRun& job) {
  const ModelSettings& settings = job.draft().settings;
  const EncoderSpec& encoder = settings.training.encoder;
  if (!encoder.IsScreened()) return;
  ScreeningStore& screening = job.store().screening();
  Workload workload{.threads = settings.threads};
  std::size_t most = 0;
  for (const DraftClass& listed : screening.Unscreened(job.draft())) {
    const std::size_t count = std::min(listed.distinct_count, CandidateCount(encoder, listed.distinct_count));
    most = std::max(most, count);
    workload.tasks.push_back(
        {.weight = static_cast<double>(count),
         .key = std::to_string(listed.number),
         .own_class = listed,
         .save = [&screening, draft = job.shared_draft(), listed](const TaskOutcome& screened) {
           screening.SaveBank(*draft, listed.number, screened.weights);
         }});
  }
  workload.bytes = TrainingBytes(settings.training, most) + most * most * sizeof(float);
  workload.side_by_side = job.capacity().Workers(settings.threads, workload.bytes);
  job.Execute(std::move(workload));
}

Work MakeScreenWork() {
  return [shared = Shared<DraftOutline>()](DaemonLink& daemon, const TaskBrief& task,
                                           const Device& /*device*/) {
    const EncoderSpec& encoder = task.training.encoder;
    const DraftClass& screened = task.own_class;
    const DraftOutline& outline =
        shared.Get([&] { return std::make_unique<DraftOutline>(daemon, encoder.RowShape()); });
    const Features first =
        UnderLeaders(daemon.ReadFeatures(encoder.RowShape(),
                                         {screened.number, CandidateCount(encoder, screened.distinct_count)}),
                     outline.leaders);
    return TaskOutcome{
        .weights = SaveBank(ScreenClass({.spec = encoder,
                                         .number = screened.number,
                                         .members = screened.distinct_count,
                                         .candidates = first.Pick(DistinctRows(first)),
                                         .rivals = screened.rivals,
                                         .rival_samples = RivalSamplesOf(daemon, task, outline, kBankSize),
                                         .opinion = outline.opinion.get()}))};
  };
}

}  // namespace

Stage ScreenStage() { return {"screen", RunScreen, MakeScreenWork}; }

}  // namespace hack
