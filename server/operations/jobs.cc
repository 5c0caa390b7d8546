#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(100);
constexpr std::chrono::seconds kLongestQuiet(10);
constexpr std::int64_t kEntriesAtOnce = 200;

v1::LogEntry EntryMessage(const LogRecord& entry) {
  v1::LogEntry message;
  message.set_sequence(entry.id);
  *message.mutable_time() = TimestampOf(entry.time);
  message.set_severity(static_cast<v1::Severity>(entry.severity));
  message.set_message(entry.message);
  return message;
}

JobRecord JobNamed(const Backend& backend, const std::string& name) {
  const Numbered job = NumberedIn(kJobs, name);
  return backend.store.jobs().Get(job.project, job.id);
}

v1::Job JobMessage(const Backend& backend, const JobRecord& job) {
  v1::Job message;
  message.set_name(ResourceName{job.project, std::to_string(job.id)}.In(kJobs));
  message.set_state(static_cast<v1::JobState>(v1::JOB_STATE_QUEUED + static_cast<int>(job.state)));
  message.set_dataset(job.dataset.In(kDatasets));
  message.set_model(job.model.In(kModels));
  if (job.damage.empty()) *message.mutable_options() = ToMessage(job.options);
  const Progress progress = backend.queue.ProgressOf(job);
  message.mutable_progress()->set_stage(progress.stage);
  message.mutable_progress()->set_fraction(progress.fraction);
  message.mutable_progress()->set_tasks_done(progress.tasks_done);
  message.mutable_progress()->set_task_count(progress.task_count);
  message.mutable_progress()->set_waiting(progress.waiting);
  message.set_error(job.error);
  *message.mutable_create_time() = TimestampOf(job.create_time);
  if (job.start_time) *message.mutable_start_time() = TimestampOf(*job.start_time);
  if (job.end_time) *message.mutable_end_time() = TimestampOf(*job.end_time);
  return message;
}

}  // namespace

Reply CreateJob(const Backend& backend, const Origin& origin, const v1::CreateJobRequest& request,
                v1::CreateJobResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const ResourceName dataset = NameIn(kDatasets, request.dataset());
    if (dataset.project != ProjectOf(request.parent(), backend.limits)) {
      throw Error(ErrorCode::kInvalid, "a job and its data set belong to one project");
    }
    const std::string model = NewName(request.model_id(), backend.limits);
    const std::string id = RequestId(request.request_id());
    // The options may take a call to the hub, which a retry can do without.
    const std::optional<JobRecord> earlier = backend.store.jobs().OfRequest({dataset.project, model}, id);
    *response.mutable_job() = JobMessage(
        backend,
        earlier ? *earlier
                : backend.queue.Submit(dataset, model, FromMessage(request.options(), backend.weights), id));
  });
}

Reply GetJob(const Backend& backend, const Origin& origin, const v1::GetJobRequest& request,
             v1::GetJobResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    *response.mutable_job() = JobMessage(backend, JobNamed(backend, request.name()));
  });
}

Reply ListJobs(const Backend& backend, const Origin& origin, const v1::ListJobsRequest& request,
               v1::ListJobsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const std::string project = ProjectOf(request.parent(), backend.limits);
    const auto fetch = [&](Page page) {
      return backend.store.jobs().List(project, page, request.unfinished());
    };
    const auto convert = [&](const JobRecord& job) { return JobMessage(backend, job); };
    response.set_next_page_token(FillPage(request, 0, response.mutable_jobs(), fetch, convert));
  });
}

Reply WatchJob(const Backend& backend, const Origin& origin, const v1::WatchJobRequest& request,
               const ResponseStream<v1::WatchJobResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    std::int64_t after = request.after_sequence();
    std::string last_sent;
    std::chrono::steady_clock::time_point last_time;
    for (;; call.Check()) {
      // Before its log, so that an ended job's is whole.
      const JobRecord job = JobNamed(backend, request.name());
      v1::WatchJobResponse update;
      *update.mutable_job() = JobMessage(backend, job);
      for (const LogRecord& entry : backend.store.jobs().Logs(job.id, {after, kEntriesAtOnce})) {
        *update.add_entries() = EntryMessage(entry);
        after = entry.id;
      }
      const std::string state = update.job().SerializeAsString();
      const auto now = std::chrono::steady_clock::now();
      if (std::exchange(last_sent, state) != state || update.entries_size() > 0 ||
          now - last_time >= kLongestQuiet) {
        responses(update);
        last_time = now;
      }
      if (update.entries_size() == kEntriesAtOnce) continue;
      if (job.ended()) return;
      if (!backend.activity.Pause(kWatchInterval))
        throw Error(ErrorCode::kStopping, "the daemon is stopping");
    }
  });
}

Reply ListJobLogs(const Backend& backend, const Origin& origin, const v1::ListJobLogsRequest& request,
                  v1::ListJobLogsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const std::int64_t id = JobNamed(backend, request.parent()).id;
    const auto fetch = [&](Page page) { return backend.store.jobs().Logs(id, page); };
    response.set_next_page_token(FillPage(request, id, response.mutable_entries(), fetch, EntryMessage));
  });
}

Reply CancelJob(const Backend& backend, const Origin& origin, const v1::CancelJobRequest& request,
                v1::CancelJobResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const Numbered job = NumberedIn(kJobs, request.name());
    *response.mutable_job() = JobMessage(backend, backend.queue.Cancel(job.project, job.id));
  });
}

}  // namespace hack::operations
