#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "proto/wire/digest.h"
#include "server/store/records.h"

namespace hack {

class Database;

using Shares = std::vector<std::vector<std::string>>;  // the keys of each share's tasks, in order

// Workers that a cluster may be running for one stage of a job.
struct BatchRecord {
  std::string name;
  std::int64_t job_id = 0;
  std::string purpose;
  int side_by_side = 1;  // the shares of one worker
  Shares shares;
  bool has_job_ended = false;
  std::optional<Digest> token_hash;  // once the cluster has taken all of it
};

// The persistent queue of jobs, and their logs. On a full disk a job cannot be created, but can start and
// end. Thread-safe.
class JobStore {
 public:
  explicit JobStore(Database& database) : database_(database) {}

  // The job that an earlier request with this id made.
  std::optional<JobRecord> OfRequest(const ResourceName& model, const std::string& request_id);
  JobRecord Create(const DatasetRecord& dataset, const std::string& model_name, const JobOptions& options,
                   const std::string& request_id);

  // Throws Error if the project has no such job.
  JobRecord Get(const std::string& project, std::int64_t id);
  std::vector<JobRecord> List(const std::string& project, Page page, bool only_unfinished = false);
  std::map<std::string, std::int64_t> Count(JobState state);  // by project

  std::vector<JobRecord> Queued();  // of all projects, oldest first

  bool Start(std::int64_t id);  // returns false if the job has ended
  void Requeue(std::int64_t id, double run_seconds);
  // Queues the jobs that the last daemon left running, and counts its death against each.
  void RequeueCrashed();
  // The job has got further than ever, perhaps to a new stage, so those deaths no longer count.
  void NoteHeadway(std::int64_t id, std::optional<std::string_view> stage);
  void SaveRunTime(std::int64_t id, double seconds);
  // Ends a job as failed or cancelled, with a last log entry, and drops its draft. Returns false, having
  // done nothing, if it had ended already.
  bool Abort(std::int64_t id, JobState state, const std::string& error);

  void Log(std::int64_t id, Severity severity, const std::string& message);
  std::vector<LogRecord> Logs(std::int64_t id, Page page);

  void SaveBatch(const BatchRecord& batch);
  std::vector<BatchRecord> Batches();  // newest first
  void DeleteBatch(const std::string& name);

 private:
  Database& database_;
};

}  // namespace hack
