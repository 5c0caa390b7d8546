#include "server/jobs/running_job.h"

#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/telemetry/log.h"

namespace hack {
namespace {

constexpr double kSecondsBetweenSaves = 30;  // of a job's time; a crash forgets at most this much
constexpr std::chrono::seconds kPauseBeforeRetry(5);

}  // namespace

bool FailJob(JobStore& jobs, std::int64_t id, const std::string& cause) {
  const bool failed = jobs.Abort(id, JobState::kFailed, ToWire(FromWire(cause)));
  if (failed) spdlog::error("job {} failed: {}", id, Printable(cause));
  return failed;
}

RunningJob::RunningJob(const JobContext& context, const JobRecord& job,
                       std::unique_ptr<FairShare::Claim> claim, const Executors& executors, Metrics& metrics)
    : jobs_(context.store.jobs()),
      cards_(context.cards),
      metrics_(metrics),
      id_(job.id),
      claim_(std::move(claim)),
      executor_(executors.make(*claim_)),
      run_(context, *executor_, job, stop_.get_token()),
      seconds_(job.run_seconds),
      saved_seconds_(job.run_seconds),
      thread_([this] { Serve(); }) {}

void RunningJob::Drain() {
  is_draining_ = true;
  executor_->Drain();
  stop_.request_stop();
}

void RunningJob::Requeue() {
  try {
    jobs_.Requeue(id_, seconds_);
  } catch (const std::exception& error) {
    spdlog::error("job {} cannot use the store: {}", id_, Printable(error.what()));
  }
}

void RunningJob::Join() {
  if (thread_.joinable()) thread_.join();
  claim_ = nullptr;
}

void RunningJob::Elapse(double seconds, double most_seconds) {
  run_.NoteHeadway();
  executor_->Elapse(seconds);
  const bool is_held_up = board().IsHeldUp();
  claim_->SetCharged(!is_held_up);
  if (is_held_up) return;
  const double total = seconds_ += seconds;
  if (most_seconds > 0 && total > most_seconds && !is_out_of_time_) {
    is_out_of_time_ = FailJob(
        jobs_, id_,
        fmt::format("it has run for its limit of {} s (hackd --max-job-time); train on fewer images, or for "
                    "fewer --epochs. The features that it has computed stay cached",
                    most_seconds));
    Stop();
  } else if (total - saved_seconds_ >= kSecondsBetweenSaves) {
    jobs_.SaveRunTime(id_, saved_seconds_ = total);
  }
}

void RunningJob::Serve() {
  const LogField field("job_id", std::to_string(id_));
  for (bool is_recorded = false; !is_recorded;) {
    try {
      RunAndRecord();
      is_recorded = true;
    } catch (const std::exception& error) {
      spdlog::error("job {} cannot use the store: {}", id_, Printable(error.what()));
      is_recorded = stop_.stop_requested();
      if (!is_recorded) std::this_thread::sleep_for(kPauseBeforeRetry);
    }
  }
  cards_.ForgetJob(id_);
  is_over_ = true;
}

void RunningJob::RunAndRecord() {
  if (!jobs_.Start(id_)) return;
  const Milliseconds start = Now();
  const char* outcome = "cancelled";
  try {
    if (run_.Run()) outcome = "succeeded";
  } catch (const std::exception& error) {
    if (is_draining_) return Requeue();
    if (FailJob(jobs_, id_, error.what()) || is_out_of_time_) outcome = "failed";
  }
  metrics_.CountJob(outcome, static_cast<double>(Now() - start) / 1000);
}

}  // namespace hack
