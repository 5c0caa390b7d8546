// Names the defects, chooses which of each picture's copies stands for the others, and copies every image's
// features from the cache into the model, which then no longer needs its data set.

#include "core/analysis/originals.h"
#include "server/jobs/job_run.h"
#include "server/stages/stages.h"

namespace hack {
namespace {

void RunFinish(JobRun& job) {
  if (job.draft().settings.training.encoder.details) job.store().details().MarkDefects(job.draft());
  job.store().copies().ChangeCopies(job.draft(), MarkDuplicates);
  while (job.store().drafts().KeepSomeFeatures(job.draft())) CheckNotStopped(job.stop());
}

}  // namespace

Stage FinishStage() { return {"finish", RunFinish}; }

}  // namespace hack
