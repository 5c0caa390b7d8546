#include "hack/v1/job_service.grpc.pb.h"
#include "server/rpc/paging.h"
#include "server/rpc/requests.h"
#include "server/rpc/responses.h"
#include "server/rpc/services.h"

namespace hack {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(100);
constexpr std::int64_t kEntriesAtOnce = 200;

v1::LogEntry EntryMessage(const LogRecord& entry) {
  v1::LogEntry message;
  message.set_sequence(entry.id);
  *message.mutable_time() = TimestampOf(entry.time);
  message.set_severity(static_cast<v1::Severity>(entry.severity));
  message.set_message(entry.message);
  return message;
}

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(const Backend& backend)
      : backend_(backend), jobs_(backend.store.jobs()), gate_(backend.gate) {}

  grpc::Status CreateJob(grpc::ServerContext* context, const v1::CreateJobRequest* request,
                         v1::CreateJobResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const ResourceName dataset = NameIn(kDatasets, request->dataset());
      if (dataset.project != ProjectOf(request->parent(), backend_.limits)) {
        throw Error(ErrorCode::kInvalid, "a job and its data set belong to one project");
      }
      *response->mutable_job() = JobMessage(
          backend_.queue.Submit(dataset, NewName(request->model_id(), backend_.limits),
                                FromMessage(request->options()), RequestId(request->request_id())));
    });
  }

  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request,
                      v1::GetJobResponse* response) override {
    return gate_.Serve(context, request, Role::kUser,
                       [&](Call&) { *response->mutable_job() = JobMessage(Named(request->name())); });
  }

  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const std::string project = ProjectOf(request->parent(), backend_.limits);
      const auto fetch = [&](Page page) { return jobs_.List(project, page); };
      const auto convert = [&](const JobRecord& job) { return JobMessage(job); };
      response->set_next_page_token(FillPage(*request, 0, response->mutable_jobs(), fetch, convert));
    });
  }

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call& call) {
      std::int64_t after = request->after_sequence();
      std::string last_sent;
      for (;; call.Check()) {
        const JobRecord job = Named(request->name());  // before its log, so that an ended job's is whole
        v1::WatchJobResponse update;
        *update.mutable_job() = JobMessage(job);
        for (const LogRecord& entry : jobs_.Logs(job.id, {after, kEntriesAtOnce})) {
          *update.add_entries() = EntryMessage(entry);
          after = entry.id;
        }
        const std::string state = update.job().SerializeAsString();
        if (std::exchange(last_sent, state) != state || update.entries_size() > 0) writer->Write(update);
        if (update.entries_size() == kEntriesAtOnce) continue;
        if (job.ended()) return;
        if (!backend_.activity.Pause(kWatchInterval))
          throw Error(ErrorCode::kStopping, "the daemon is stopping");
      }
    });
  }

  grpc::Status ListJobLogs(grpc::ServerContext* context, const v1::ListJobLogsRequest* request,
                           v1::ListJobLogsResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const std::int64_t id = Named(request->parent()).id;
      const auto fetch = [&](Page page) { return jobs_.Logs(id, page); };
      response->set_next_page_token(FillPage(*request, id, response->mutable_entries(), fetch, EntryMessage));
    });
  }

  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override {
    return gate_.Serve(context, request, Role::kUser, [&](Call&) {
      const Numbered job = NumberedIn(kJobs, request->name());
      *response->mutable_job() = JobMessage(backend_.queue.Cancel(job.project, job.id));
    });
  }

 private:
  JobRecord Named(const std::string& name) {
    const Numbered job = NumberedIn(kJobs, name);
    return jobs_.Get(job.project, job.id);
  }

  v1::Job JobMessage(const JobRecord& job) const {
    v1::Job message;
    message.set_name(ResourceName{job.project, std::to_string(job.id)}.In(kJobs));
    message.set_state(static_cast<v1::JobState>(v1::JOB_STATE_QUEUED + static_cast<int>(job.state)));
    message.set_dataset(job.dataset.In(kDatasets));
    message.set_model(job.model.In(kModels));
    *message.mutable_options() = ToMessage(job.options);
    const Progress progress = backend_.queue.ProgressOf(job);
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

  Backend backend_;
  JobStore& jobs_;
  Gate& gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend) {
  return std::make_unique<JobService>(backend);
}

}  // namespace hack
