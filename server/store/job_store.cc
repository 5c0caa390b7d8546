#include "server/store/job_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "server/store/columns.h"

namespace hack {
namespace {

// In the order of JobState.
constexpr std::array<std::string_view, 5> kStates{"queued", "running", "succeeded", "failed", "cancelled"};

std::string_view NameOf(JobState state) { return kStates.at(static_cast<std::size_t>(state)); }

JobRecord ReadJob(Row& row) {
  const std::int64_t id = row.Integer();
  const std::string project = row.Text();
  return {.id = id,
          .project = project,
          .state = static_cast<JobState>(std::ranges::find(kStates, row.Text()) - kStates.begin()),
          .dataset_id = row.Integer(),
          .dataset = {project, row.Text(), row.Integer()},
          .model = {project, row.Text(), row.MaybeInteger()},
          .options = ReadJobOptions(row),
          .error = row.Text(),
          .create_time = row.Integer(),
          .start_time = row.MaybeInteger(),
          .end_time = row.MaybeInteger()};
}

JobRecord GetJob(Session& session, const std::string& project, std::int64_t id) {
  std::optional<JobRecord> job = session.Find(ReadJob, "list_jobs", project, id - 1, 1);
  if (!job || job->id != id) throw Unknown("job", "job", {project, std::to_string(id)});
  return std::move(*job);
}

}  // namespace

std::optional<JobRecord> JobStore::OfRequest(const ResourceName& model, const std::string& request_id) {
  Session session(database_);
  const auto id = session.Find(&Row::Integer, "job_of_request", model.project, request_id);
  if (!id) return std::nullopt;
  JobRecord job = GetJob(session, model.project, *id);
  RequireSameRequest(job.model.id, model.id);
  return job;
}

JobRecord JobStore::Create(const DatasetRecord& dataset, const std::string& model_name,
                           const JobOptions& options, const std::string& request_id) {
  Session session(database_);
  auto id = session.Find(&Row::Integer, "job_of_request", dataset.name.project, request_id);
  if (!id)
    id =
        session.Find(&Row::Integer, "create_job", dataset.id, request_id, model_name, ToJson(options), Now());
  if (!id) throw Unknown("data set", "dataset", dataset.name);
  session.Commit();
  return GetJob(session, dataset.name.project, *id);
}

JobRecord JobStore::Get(const std::string& project, std::int64_t id) {
  Session session(database_);
  return GetJob(session, project, id);
}

std::vector<JobRecord> JobStore::List(const std::string& project, Page page) {
  return Session(database_).All(ReadJob, "list_jobs", project, page.after, page.size);
}

std::int64_t JobStore::Count(JobState state) {
  return Session(database_).One(&Row::Integer, "count_jobs", NameOf(state));
}

std::optional<JobRecord> JobStore::StartNext() {
  Session session(database_);
  const auto started =
      session.Find([](Row& row) { return std::pair{row.Text(), row.Integer()}; }, "start_next_job", Now());
  session.Commit();
  return started ? std::optional(GetJob(session, started->first, started->second)) : std::nullopt;
}

std::vector<std::int64_t> JobStore::RequeueRunning() {
  Session session(database_);
  std::vector<std::int64_t> ids = session.All(&Row::Integer, "requeue_running_jobs");
  session.Commit();
  return ids;
}

bool JobStore::Abort(std::int64_t id, JobState state, const std::string& error) {
  Session session(database_);
  if (session.Run("end_job", id, NameOf(state), error, Now(), std::optional<std::int64_t>()) == 0)
    return false;
  const bool failed = state == JobState::kFailed;
  session.Run("add_log", id, Now(), static_cast<int>(failed ? Severity::kError : Severity::kDetail),
              failed ? error : "cancelled");
  session.Run("purge_drafts");
  session.Commit();
  return true;
}

void JobStore::Log(std::int64_t id, Severity severity, const std::string& message) {
  Session session(database_);
  session.Run("add_log", id, Now(), static_cast<int>(severity), message);
  session.Commit();
}

std::vector<LogRecord> JobStore::Logs(std::int64_t id, Page page) {
  const auto read = [](Row& row) {
    return LogRecord{row.Integer(), row.Integer(), static_cast<Severity>(row.Integer()), row.Text()};
  };
  return Session(database_).All(read, "list_logs", id, page.after, page.size);
}

}  // namespace hack
