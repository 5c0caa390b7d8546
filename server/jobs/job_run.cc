#include "server/jobs/job_run.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include "proto/wire/text.h"

namespace hack {

JobRun::JobRun(const JobContext& context, JobRecord job, std::stop_token stop)
    : context_(context), job_(std::move(job)), log_(context.store.jobs(), job_.id), stop_(std::move(stop)) {}

bool JobRun::Run() {
  if (const std::optional<Draft> earlier = store().drafts().Find(job_))
    draft_ = std::make_shared<const Draft>(*earlier);
  RunStages();
  const std::optional<std::int64_t> version = store().drafts().Publish(*draft_, job_);
  if (version) spdlog::info("job {}: finished model {}@{}", job_.id, Printable(job_.model.id), *version);
  return version.has_value();
}

void JobRun::RunStages() {
  const absl::Cleanup end_workers = [this] { context_.executor.EndJob(); };
  for (const Stage& stage : context_.stages) {
    stage_ = stage.name;
    stage.run(*this);
  }
}

void JobRun::CreateDraft(const ModelSettings& settings) {
  draft_ = std::make_shared<const Draft>(store().drafts().Create(job_, settings));
}

std::shared_ptr<const std::string> JobRun::BackboneWeights() {
  const Architecture architecture = draft_->settings.training.encoder.architecture;
  std::shared_ptr<const std::string> weights = weights_.lock();
  if (weights || !IsBackbone(architecture)) return weights;
  weights = std::make_shared<const std::string>(context_.weights.Load(architecture, [this](double fraction) {
    context_.executor.board().Announce(job_.id, "download", fraction);
    return !stop_.stop_requested();
  }));
  weights_ = weights;
  return weights;
}

void JobRun::Execute(Workload workload) {
  if (workload.tasks.empty()) return;
  workload.job_id = job_.id;
  workload.stage = stage_;
  workload.draft = draft_;
  workload.checkpoint_seconds = context_.checkpoint_seconds;
  context_.executor.Run(std::move(workload), log_, stop_);
}

}  // namespace hack
