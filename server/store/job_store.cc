#include "server/store/job_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "server/store/columns.h"
#include "server/store/decided_dataset.h"

namespace hack {
namespace {

// In the order of JobState.
constexpr std::array<std::string_view, 5> kStates{"queued", "running", "succeeded", "failed", "cancelled"};

std::string_view NameOf(JobState state) { return kStates.at(static_cast<std::size_t>(state)); }

JobRecord ReadJob(Row& row) {
  const std::int64_t id = row.Integer();
  const std::string project = row.Text();
  JobRecord job{.id = id,
                .project = project,
                .state = static_cast<JobState>(std::ranges::find(kStates, row.Text()) - kStates.begin()),
                .dataset_id = row.Integer(),
                .dataset = {project, row.Text(), row.Integer()},
                .model = {project, row.Text(), row.MaybeInteger()},
                .error = row.Text(),
                .create_time = row.Integer(),
                .start_time = row.MaybeInteger(),
                .end_time = row.MaybeInteger(),
                .stage = row.Text(),
                .crashes = static_cast<int>(row.Integer()),
                .run_seconds = row.Real()};
  if (!CanRead([&] { job.options = ReadJobOptions(row); }))
    job.damage = "the stored options of this job are damaged";
  return job;
}

std::pair<std::string, std::int64_t> ReadProjectAndNumber(Row& row) { return {row.Text(), row.Integer()}; }

JobRecord GetJob(Session& session, const std::string& project, std::int64_t id) {
  std::optional<JobRecord> job = session.Find(ReadJob, "list_jobs", project, id - 1, 1, false);
  if (!job || job->id != id) throw Unknown("job", "job", {project, std::to_string(id)});
  return std::move(*job);
}

}  // namespace

std::optional<JobRecord> JobStore::OfRequest(const ResourceName& model, const std::string& request_id) {
  Snapshot session(database_);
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
  if (id) return GetJob(session, dataset.name.project, *id);
  id = session.Find(&Row::Integer, "create_job", dataset.id, request_id, model_name, ToJson(options), Now());
  if (!id) throw Unknown("data set", "dataset", dataset.name);
  if (options.use_decisions) HonourDecisions(session, *id, dataset, options);
  session.Commit();
  return GetJob(session, dataset.name.project, *id);
}

JobRecord JobStore::Get(const std::string& project, std::int64_t id) {
  Snapshot session(database_);
  return GetJob(session, project, id);
}

std::vector<JobRecord> JobStore::List(const std::string& project, Page page, bool only_unfinished) {
  return Snapshot(database_).All(ReadJob, "list_jobs", project, page.after, page.size, only_unfinished);
}

std::map<std::string, std::int64_t> JobStore::Count(JobState state) {
  const auto counts = Snapshot(database_).All(ReadProjectAndNumber, "count_jobs", NameOf(state));
  return {counts.begin(), counts.end()};
}

std::vector<JobRecord> JobStore::Queued() {
  Snapshot session(database_);
  std::vector<JobRecord> jobs;
  for (const auto& [project, id] : session.All(ReadProjectAndNumber, "queued_jobs"))
    jobs.push_back(GetJob(session, project, id));
  return jobs;
}

bool JobStore::Start(std::int64_t id) {
  bool has_started = false;
  database_.CommitUsingReserve(
      [&](Session& session) { has_started = session.Run("start_job", id, Now()) > 0; });
  return has_started;
}

void JobStore::Requeue(std::int64_t id, double run_seconds) {
  database_.CommitUsingReserve([&](Session& session) { session.Run("requeue_job", id, run_seconds); });
}

void JobStore::RequeueCrashed() {
  database_.CommitUsingReserve([](Session& session) { session.Run("requeue_crashed_jobs"); });
}

void JobStore::NoteHeadway(std::int64_t id, std::optional<std::string_view> stage) {
  database_.CommitUsingReserve([&](Session& session) { session.Run("note_headway", id, stage); });
}

void JobStore::SaveRunTime(std::int64_t id, double seconds) {
  database_.CommitUsingReserve([&](Session& session) { session.Run("save_run_time", id, seconds); });
}

bool JobStore::Abort(std::int64_t id, JobState state, const std::string& error) {
  const bool failed = state == JobState::kFailed;
  bool ended = false;
  database_.CommitUsingReserve([&](Session& session) {
    ended = session.Run("end_job", id, NameOf(state), error, Now(), std::optional<std::int64_t>()) > 0;
    if (!ended) return;
    session.Run("add_log", id, Now(), static_cast<int>(failed ? Severity::kError : Severity::kDetail),
                failed ? error : "cancelled");
    session.Run("hide_draft", id);
  });
  return ended;
}

void JobStore::Log(std::int64_t id, Severity severity, const std::string& message) {
  database_.CommitUsingReserve(
      [&](Session& session) { session.Run("add_log", id, Now(), static_cast<int>(severity), message); });
}

std::vector<LogRecord> JobStore::Logs(std::int64_t id, Page page) {
  const auto read = [](Row& row) {
    return LogRecord{row.Integer(), row.Integer(), static_cast<Severity>(row.Integer()), row.Text()};
  };
  return Snapshot(database_).All(read, "list_logs", id, page.after, page.size);
}

void JobStore::SaveBatch(const BatchRecord& batch) {
  database_.CommitUsingReserve([&](Session& session) {
    session.Run("save_batch", batch.name, batch.job_id, batch.purpose, batch.side_by_side,
                nlohmann::json(batch.shares).dump(),
                batch.token_hash ? std::optional(Blob(*batch.token_hash)) : std::nullopt);
  });
}

std::vector<BatchRecord> JobStore::Batches() {
  const auto read = [](Row& row) {
    return BatchRecord{row.Text(),
                       row.Integer(),
                       row.Text(),
                       static_cast<int>(row.Integer()),
                       nlohmann::json::parse(row.Text()).get<Shares>(),
                       row.Integer() != 0,
                       row.Integer() != 0 ? std::optional(row.Hash()) : std::nullopt};
  };
  return Snapshot(database_).All(read, "list_batches");
}

void JobStore::DeleteBatch(const std::string& name) {
  database_.CommitUsingReserve([&](Session& session) { session.Run("delete_batch", name); });
}

}  // namespace hack
