#include "server/jobs/job_queue.h"

#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/jobs/settings.h"
#include "server/telemetry/log.h"

namespace hack {
namespace {

constexpr std::chrono::hours kSweepInterval(1);
constexpr std::chrono::seconds kPauseAfterFault(5);

}  // namespace

void JobQueue::Start() {
  runner_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
}

void JobQueue::Stop() {
  context_.executor.Drain();
  runner_ = {};
}

void JobQueue::Serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      // None runs now, so these are the last daemon's, or ones whose end could not be written down.
      for (const std::int64_t id : store_.jobs().RequeueRunning())
        JobLog(store_.jobs(), id)
            .Write(Severity::kNotice, "the daemon restarted; the job goes on from where it was");
      context_.executor.Tidy();
      store_.upkeep().Sweep();
      if (!stop.stop_requested()) RunNext(stop);
    } catch (const std::exception& error) {
      spdlog::error("the job queue cannot use the store: {}", Printable(error.what()));
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, stop, kPauseAfterFault, [] { return false; });
    }
    std::unique_lock lock(mutex_);
    running_id_ = 0;
    wake_.wait_for(lock, stop, kSweepInterval, [this] { return has_work_; });
  }
}

void JobQueue::RunNext(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const std::optional<JobRecord> job = store_.jobs().StartNext();
  has_work_ = job.has_value();
  if (!job) return;
  running_id_ = job->id;
  std::stop_source stop_job = stop_running_ = std::stop_source();
  lock.unlock();

  const std::stop_callback pass_on(stop, [&] { stop_job.request_stop(); });
  const LogField field("job_id", std::to_string(job->id));
  const Milliseconds start = Now();
  const auto count = [&](const char* outcome) {
    metrics_.CountJob(outcome, static_cast<double>(Now() - start) / 1000);
  };
  try {
    count(JobRun(context_, *job, stop_job.get_token()).Run() ? "succeeded" : "cancelled");
  } catch (const std::exception& error) {
    if (stop.stop_requested()) return;
    const bool failed = store_.jobs().Abort(job->id, JobState::kFailed, ToWire(FromWire(error.what())));
    if (failed) spdlog::error("job {} failed: {}", job->id, Printable(error.what()));
    count(failed ? "failed" : "cancelled");
  }
}

void JobQueue::RequireRoom(const std::string& project) {
  std::int64_t total = 0;
  for (const auto& [owner, count] : store_.jobs().Count(JobState::kQueued)) {
    total += count;
    if (owner != project || count < quotas_.project_queued_jobs) continue;
    throw Error(ErrorCode::kExhausted, fmt::format("project '{}' has as many queued jobs as it may, {} "
                                                   "(hackd --max-project-jobs); wait, or cancel one",
                                                   project, count));
  }
  if (total >= quotas_.queued_jobs) {
    throw Error(ErrorCode::kExhausted,
                fmt::format("the queue is at its limit of {} (hackd --max-jobs); try again later",
                            quotas_.queued_jobs));
  }
  store_.datasets().RequireRoom(project, 1, quotas_.project_bytes);
}

JobRecord JobQueue::Submit(const ResourceName& dataset, const std::string& model_name,
                           const JobOptions& options, const std::string& request_id) {
  const std::scoped_lock lock(mutex_);  // or a retry could be refused for the room that its first try took
  if (std::optional<JobRecord> earlier = store_.jobs().OfRequest({dataset.project, model_name}, request_id))
    return std::move(*earlier);
  const DatasetRecord found = store_.datasets().Get(dataset);
  CheckOptions(store_, found, options, context_.capacity.device());
  RequireRoom(dataset.project);
  JobOptions kept = options;  // on a GPU the precision depends on the encoder, which the job chooses
  if (!kept.precision && !context_.capacity.device().cuda) kept.precision = Precision::kFloat32;
  JobRecord job = store_.jobs().Create(found, model_name, kept, request_id);
  const LogField field("job_id", std::to_string(job.id));
  spdlog::info("job {}: queued, to train {} from {}", job.id, Printable(model_name),
               Printable(found.name.In(kDatasets)));
  has_work_ = true;
  wake_.notify_one();
  return job;
}

JobRecord JobQueue::Cancel(const std::string& project, std::int64_t id) {
  const std::scoped_lock lock(mutex_);
  if (store_.jobs().Abort(store_.jobs().Get(project, id).id, JobState::kCancelled, "")) {
    const LogField field("job_id", std::to_string(id));
    spdlog::info("job {}: cancelled", id);
    if (running_id_ == id) stop_running_.request_stop();
    has_work_ = true;  // to sweep
    wake_.notify_one();
  }
  JobRecord job = store_.jobs().Get(project, id);
  if (job.state != JobState::kCancelled) {
    throw Error(ErrorCode::kConflict, fmt::format("job {} has already {}", id,
                                                  job.state == JobState::kFailed ? "failed" : "succeeded"));
  }
  return job;
}

Progress JobQueue::ProgressOf(const JobRecord& job) const {
  if (job.state == JobState::kRunning) return context_.executor.board().ProgressOf(job.id);
  return {.fraction = job.state == JobState::kSucceeded ? 1.0 : 0.0};
}

bool JobQueue::Busy() const {
  const std::scoped_lock lock(mutex_);
  return has_work_;
}

}  // namespace hack
