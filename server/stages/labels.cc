// Fits the model's opinion of the labels, on a sample of every class.

#include <set>

#include "server/jobs/job_run.h"
#include "server/stages/draft_reader.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

void RunLabels(JobRun& job) {
  const Draft& draft = job.draft();
  ScreeningStore& screening = job.store().screening();
  if (!draft.settings.training.encoder.IsScreened() || screening.Classes(draft).size() < 2 ||
      !screening.OpinionOf(draft.id).empty())
    return;
  job.Execute(
      {.tasks = {{.key = "opinion",
                  .save = [&screening, id = draft.id](
                              const TaskOutcome& fitted) { screening.SaveOpinion(id, fitted.weights); }}},
       .threads = draft.settings.threads});
}

// A picture that is in the data set twice would vouch for its own label, so only the first one counts.
TaskOutcome FitOpinion(DaemonLink& daemon, const TaskBrief& task, const Device& /*device*/) {
  const std::vector<ClassInPlay> classes = daemon.ListClasses();
  const Leaders leaders = daemon.ReadLeaders();
  std::set<InputHash> taken;
  std::vector<LabelledSample> samples;
  for (const ClassInPlay& listed : classes) {
    const Features rows =
        UnderLeaders(daemon.ReadFeatures(task.training.encoder.RowShape(),
                                         {listed.number, Opinion::SampleSize(classes.size())}),
                     leaders);
    std::vector<std::size_t> fresh;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (taken.insert(rows.hash(row)).second) fresh.push_back(row);
    }
    samples.push_back({listed.number, listed.distinct_count, listed.is_wanted,
                       fresh.empty() ? rows.Head(1) : rows.Pick(fresh)});
  }
  return {.weights = Opinion::Fit(samples)};
}

}  // namespace

Stage LabelsStage() {
  return {"labels", RunLabels, [] { return Work(FitOpinion); }};
}

}  // namespace hack
