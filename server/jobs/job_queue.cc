#include "server/jobs/job_queue.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "proto/wire/text.h"
#include "server/jobs/settings.h"
#include "server/jobs/stopwatch.h"
#include "server/telemetry/log.h"

namespace hack {
namespace {

constexpr std::chrono::milliseconds kQueueTick(50);
constexpr std::chrono::seconds kPauseAfterFault(5);
// Between two stages a job leaves room for a moment, which is not worth starting its successor for.
constexpr double kSecondsOfSpareRoom = 2;

// Times that the daemon may die while a job runs and gets no further.
constexpr int kMostCrashes = 5;

Error TookTheDaemonDown(const JobRecord& job) {
  return {ErrorCode::kConflict,
          fmt::format("the daemon died {} times in this job's {} stage, and the job got no further. It may "
                      "take more memory than the daemon's container or machine has; raise that limit, or "
                      "tell hackd of it with --memory",
                      job.crashes, job.stage)};
}

}  // namespace

JobQueue::JobQueue(const JobContext& context, Executors executors, const Quotas& quotas, Metrics& metrics)
    : context_(context),
      store_(context.store),
      executors_(std::move(executors)),
      quotas_(quotas),
      metrics_(metrics),
      pool_(executors_.pool, executors_.turn_seconds),
      housekeeper_(store_, quotas.retention, executors_.tidy) {}

void JobQueue::Start() {
  housekeeper_.Start();
  scheduler_ = std::jthread([this](const std::stop_token& stop) { Serve(stop); });
}

void JobQueue::Stop() {
  scheduler_ = {};
  std::vector<std::shared_ptr<RunningJob>> runs;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : entries_) {
      if (entry.run) runs.push_back(entry.run);
    }
  }
  for (const auto& run : runs) run->Drain();
  for (const auto& run : runs)
    run->Requeue();  // now, since a cluster that hangs may keep one past the daemon's end
  for (const auto& run : runs) run->Join();
  housekeeper_.Stop();
}

void JobQueue::Serve(const std::stop_token& stop) {
  for (Stopwatch stopwatch; !stop.stop_requested();) {
    try {
      const double seconds = stopwatch.Lap();
      TakeOver();
      pool_.Elapse(seconds);
      Watch(seconds);
      std::unique_lock lock(mutex_);
      Admit(seconds);
      const auto take_news = [this] { return std::exchange(has_news_, false); };
      entries_.empty() ? wake_.wait(lock, stop, take_news)
                       : wake_.wait_for(lock, stop, kQueueTick, take_news);
    } catch (const std::exception& error) {
      spdlog::error("the job queue cannot go on: {}", Printable(error.what()));
      std::unique_lock lock(mutex_);
      wake_.wait_for(lock, stop, kPauseAfterFault, [] { return false; });
    }
  }
}

void JobQueue::TakeOver() {
  if (const std::scoped_lock lock(mutex_); has_taken_over_) return;
  const std::scoped_lock no_new_job(submitting_);
  store_.jobs().RequeueCrashed();
  std::vector<JobRecord> jobs;
  for (JobRecord& job : store_.jobs().Queued()) {
    if (job.crashes >= kMostCrashes || !job.damage.empty()) {
      FailJob(store_.jobs(), job.id, job.damage.empty() ? TookTheDaemonDown(job).what() : job.damage);
      housekeeper_.Wake();
      continue;
    }
    if (job.start_time) {
      JobLog(store_.jobs(), job.id)
          .Write(Severity::kNotice, "the daemon restarted; the job goes on from where it was");
    }
    jobs.push_back(std::move(job));
  }
  const std::scoped_lock lock(mutex_);
  for (JobRecord& job : jobs) entries_.try_emplace(job.id, Entry{.record = job});
  has_taken_over_ = true;
}

void JobQueue::Watch(double seconds) {
  std::map<std::int64_t, std::shared_ptr<RunningJob>> runs;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : entries_) {
      if (entry.run) runs.emplace(id, entry.run);
    }
  }
  for (const auto& [id, run] : runs) {
    if (!run->IsOver()) {
      run->Elapse(seconds, quotas_.job_seconds);
      continue;
    }
    run->Join();
    housekeeper_.Wake();
    const std::scoped_lock lock(mutex_);
    entries_.erase(id);
  }
}

// Of a project's queued jobs, only the oldest that does not wait for its model asks for a worker.
void JobQueue::Admit(double seconds) {
  std::vector<const Entry*> running;
  for (const auto& [id, entry] : entries_) {
    if (entry.run) running.push_back(&entry);
  }
  std::map<std::string_view, std::int64_t> next_of_project;
  for (auto& [id, entry] : entries_) {
    if (entry.run) continue;
    const std::string& project = entry.record.project;
    const auto same_model = std::ranges::find_if(running, [&](const Entry* other) {
      return other->record.project == project && other->record.model.id == entry.record.model.id;
    });
    if (same_model != running.end()) {
      entry.why_waiting =
          fmt::format("job {} is making an earlier version of the same model", (*same_model)->record.id);
    } else if (const std::int64_t next = next_of_project.try_emplace(project, id).first->second; next != id) {
      entry.why_waiting = fmt::format("job {} comes first", next);
    } else {
      entry.why_waiting = WhyHeldBack(entry, running);
    }
    if (!entry.why_waiting.empty()) {
      entry.claim = nullptr;
      continue;
    }
    if (!entry.claim) entry.claim = std::make_unique<FairShare::Claim>(pool_, project, id);
    entry.claim->Ask(executors_.least, 1);
    if (entry.claim->Due() == 0) {
      entry.due_seconds = 0;
      entry.why_waiting = entry.claim->WhyWaiting();
      continue;
    }
    const bool follows =
        std::ranges::any_of(running, [&](const Entry* other) { return other->record.project == project; });
    if (follows) entry.due_seconds += seconds;
    if (follows && entry.due_seconds < kSecondsOfSpareRoom) continue;
    entry.run =
        std::make_shared<RunningJob>(context_, entry.record, std::move(entry.claim), executors_, metrics_);
    running.push_back(&entry);
  }
}

// A project's jobs share its cache of features, so one at a time fills that.
std::string JobQueue::WhyHeldBack(const Entry& entry, const std::vector<const Entry*>& running) {
  const JobRecord& job = entry.record;
  for (const Entry* const other : running) {
    if (job.crashes >= kCrashesOfASuspect && other->run->IsSuspect())
      return "the daemon has died while this job and another ran, so they are tried one at a time";
    if (other->record.project == job.project && !other->run->IsPlanned())
      return fmt::format("job {} has yet to finish reading its images", other->record.id);
  }
  return "";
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
  const std::scoped_lock alone(
      submitting_);  // or a retry could be refused for the room that its first try took
  if (std::optional<JobRecord> earlier = store_.jobs().OfRequest({dataset.project, model_name}, request_id))
    return std::move(*earlier);
  const DatasetRecord found = store_.datasets().Get(dataset);
  CheckOptions(store_, found, options, context_.capacity.device());
  RequireRoom(dataset.project);
  JobOptions kept = options;
  std::set<std::string> named;
  std::erase_if(kept.classes, [&](const std::string& name) { return !named.insert(name).second; });
  JobRecord job = store_.jobs().Create(found, model_name, kept, request_id);
  const LogField field("job_id", std::to_string(job.id));
  spdlog::info("job {}: queued, to train {} from {}", job.id, Printable(model_name),
               Printable(found.name.In(kDatasets)));
  const std::scoped_lock lock(mutex_);
  entries_.try_emplace(job.id, Entry{.record = job});
  has_news_ = true;
  wake_.notify_one();
  return job;
}

JobRecord JobQueue::Cancel(const std::string& project, std::int64_t id) {
  if (store_.jobs().Abort(store_.jobs().Get(project, id).id, JobState::kCancelled, "")) {
    const LogField field("job_id", std::to_string(id));
    spdlog::info("job {}: cancelled", id);
    const std::scoped_lock lock(mutex_);
    if (const auto entry = entries_.find(id); entry != entries_.end() && entry->second.run) {
      entry->second.run->Stop();
    } else {
      entries_.erase(id);
      housekeeper_.Wake();
    }
  }
  JobRecord job = store_.jobs().Get(project, id);
  if (job.state != JobState::kCancelled) {
    throw Error(ErrorCode::kConflict, fmt::format("job {} has already {}", id,
                                                  job.state == JobState::kFailed ? "failed" : "succeeded"));
  }
  return job;
}

Progress JobQueue::ProgressOf(const JobRecord& job) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(job.id);
  if (job.ended() || entry == entries_.end())
    return {.fraction = job.state == JobState::kSucceeded ? 1.0 : 0.0};
  if (entry->second.run) return entry->second.run->board().Shown();
  return {.waiting = entry->second.why_waiting};
}

bool JobQueue::Busy() const {
  const std::scoped_lock lock(mutex_);
  return !has_taken_over_ || !entries_.empty() || housekeeper_.Busy();
}

std::shared_ptr<TaskBoard> JobQueue::BoardFor(const std::string& token) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = entries_.find(JobOfWorkerToken(token));
  if (entry == entries_.end() || !entry->second.run) throw TaskBoard::UnknownToken();
  return {entry->second.run, &entry->second.run->board()};
}

}  // namespace hack
