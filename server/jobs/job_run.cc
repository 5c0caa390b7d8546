#include "server/jobs/job_run.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/wire/text.h"

namespace hack {

JobRun::JobRun(const JobContext& context, Executor& executor, JobRecord job, std::stop_token stop)
    : context_(context),
      executor_(executor),
      job_(std::move(job)),
      log_(context.store.jobs(), job_.id),
      stop_(std::move(stop)),
      crashes_(job_.crashes) {}

bool JobRun::Run() {
  if (const std::optional<Draft> earlier = store().drafts().Find(job_))
    draft_ = std::make_shared<const Draft>(*earlier);
  RunStages();
  const std::optional<std::int64_t> version = store().drafts().Publish(*draft_, job_);
  if (version) spdlog::info("job {}: finished model {}@{}", job_.id, Printable(job_.model.id), *version);
  return version.has_value();
}

// A restart does some of the earlier stages again, which is no headway.
void JobRun::RunStages() {
  const absl::Cleanup end_workers = [this] { executor_.EndJob(); };
  bool is_new = std::ranges::count(context_.stages, job_.stage, &Stage::name) == 0;
  for (const Stage& stage : context_.stages) {
    stage_ = stage.name;
    if (is_new) {
      store().jobs().NoteHeadway(job_.id, stage_);
      crashes_ = 0;
    }
    is_new |= stage_ == job_.stage;
    {
      const std::scoped_lock lock(mutex_);
      executor_.board().TakeHeadway();
      is_at_furthest_stage_ = is_new;
    }
    stage.run(*this);
  }
}

void JobRun::NoteHeadway() {
  if (const std::scoped_lock lock(mutex_); !executor_.board().TakeHeadway() || !is_at_furthest_stage_) return;
  if (crashes_.exchange(0) > 0) store().jobs().NoteHeadway(job_.id, std::nullopt);
}

void JobRun::CreateDraft(const ModelSettings& settings) {
  draft_ = std::make_shared<const Draft>(store().drafts().Create(job_, settings));
}

std::shared_ptr<const std::string> JobRun::BackboneWeights() {
  const Architecture& architecture = draft_->settings.training.encoder.architecture;
  if (!IsBackbone(architecture)) return nullptr;
  return context_.weights.Share(architecture, [this](double fraction) {
    executor_.board().Announce(job_.id, "download", fraction);
    return !stop_.stop_requested();
  });
}

void JobRun::Execute(Workload workload) {
  if (workload.tasks.empty()) return;
  workload.job_id = job_.id;
  workload.stage = stage_;
  workload.draft = draft_;
  workload.checkpoint_seconds = context_.checkpoint_seconds;
  workload.most_decoding_bytes = capacity().WorkerMemory();
  executor_.Run(std::move(workload), log_, stop_);
}

}  // namespace hack
