// Chooses the job's settings. For `--encoder auto` on small images, a worker first decodes a sample of them
// to see whether they are grey, which a header cannot tell.

#include <atomic>

#include "core/imaging/decode.h"
#include "server/inputs/preprocessing.h"
#include "server/jobs/job_run.h"
#include "server/jobs/settings.h"
#include "server/stages/stages.h"
#include "server/worker/daemon_link.h"

namespace hack {
namespace {

void RunSurvey(JobRun& job) {
  if (job.has_draft()) return;
  const auto grey_share_of = [&](const std::vector<StoredFile>& sample) {
    const auto share = std::make_shared<std::atomic<double>>();
    job.Execute(
        {.tasks = {
             {.key = "survey",
              .files = [sample] { return sample; },
              .save = [share](const TaskOutcome& found) { *share = found.numbers.at("grey_share"); }}}});
    return share->load();
  };
  job.CreateDraft(ChooseSettings(job.store(), job.record(), job.capacity(), job.log(), grey_share_of));
}

TaskOutcome CountGrey(DaemonLink& daemon, const TaskBrief& /*task*/, const Device& /*device*/) {
  double decoded = 0;
  double grey = 0;
  daemon.ForEachFile([&](const SentFile& file) {
    try {
      grey += LooksGrey(Prepare(file.content, {.channels = 3, .side = 32}).row) ? 1 : 0;
      ++decoded;
    } catch (const Error&) {
      return;  // the features stage lists it
    }
  });
  return {.numbers = {{"grey_share", decoded > 0 ? grey / decoded : 1}}};
}

}  // namespace

Stage SurveyStage() {
  return {"survey", RunSurvey, [] { return Work(CountGrey); }};
}

}  // namespace hack
