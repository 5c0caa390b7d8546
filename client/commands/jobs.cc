#include <fmt/ranges.h>

#include <map>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/parting_words.h"
#include "client/output/progress.h"
#include "hack/v1/daemon_service.grpc.pb.h"
#include "hack/v1/job_service.grpc.pb.h"
#include "proto/wire/digest.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using JobStub = v1::JobService::Stub;

constexpr std::array<std::pair<const char*, const char*>, 12> kStageLabels{
    {{"download", "downloading weights"},
     {"shots", "measuring cached pictures"},
     {"features", "reading images"},
     {"copies", "finding copies"},
     {"labels", "weighing the labels"},
     {"screen", "screening classes"},
     {"patches", "learning the details"},
     {"regions", "measuring the details"},
     {"negatives", "making negatives"},
     {"fit", "training"},
     {"review", "comparing classes"},
     {"alarms", "setting thresholds"}}};

v1::TrainingOptions OptionsMessage(const TrainingFlags& flags) {
  v1::TrainingOptions options;
  options.set_recipe(flags.recipe);
  options.set_encoder(flags.encoder);
  options.set_epochs(flags.epochs);
  options.set_batch_size(flags.batch_size);
  options.set_learning_rate(flags.learning_rate);
  options.set_seed(flags.seed);
  options.set_size(flags.size);
  options.set_precision(flags.precision);
  options.set_duplicates(flags.duplicates);
  for (const std::string& name : flags.classes) options.add_classes(ToWire(name));
  options.set_unlabelled(flags.unlabelled);
  options.set_strict(flags.strict);
  options.set_use_decisions(flags.use_decisions);
  options.set_details(flags.details);
  options.set_tiles(flags.tiles);
  if (flags.false_alarm) options.set_false_alarm(*flags.false_alarm);
  if (flags.range.size() == 2) {
    options.mutable_range()->set_low(flags.range[0]);
    options.mutable_range()->set_high(flags.range[1]);
  }
  options.mutable_bands()->Assign(flags.bands.begin(), flags.bands.end());
  return options;
}

void ShowUpdate(const v1::WatchJobResponse& update, bool is_first, ProgressMeter& meter) {
  for (const v1::LogEntry& entry : update.entries()) {
    if (entry.severity() == v1::SEVERITY_NOTICE) Note(entry.message());
    if (entry.severity() == v1::SEVERITY_WARNING) Warn(entry.message());
  }
  const v1::Job& job = update.job();
  if (job.state() == v1::JOB_STATE_SUCCEEDED) meter.Finish();
  if (is_first && job.state() == v1::JOB_STATE_QUEUED)
    Note(fmt::format("job {} is queued", ShortName(job.name())));
  for (const auto& [stage, label] : kStageLabels) {
    if (job.progress().stage() == stage) meter.Show(label, job.progress().fraction());
  }
}

// Tells of a wait once it has lasted for some seconds, and then of each new reason.
class WaitTeller {
 public:
  void Observe(const v1::Job& job, ProgressMeter& meter) {
    const std::string& reason = job.progress().waiting();
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(reason_, reason) != reason) since_ = now;
    if (reason.empty() || reason == told_ || now - since_ < std::chrono::seconds(5)) return;
    meter.Clear();
    Note(fmt::format("job {} waits: {}", ShortName(job.name()), told_ = reason));
  }

 private:
  std::string reason_;
  std::string told_;
  std::chrono::steady_clock::time_point since_;
};

void PrintTrained(const Context& context, const v1::Job& job) {
  context.printer.Outcome(
      ToJson(job), fmt::format("job {} succeeded: model {}", ShortName(job.name()), ShortName(job.model())));
}

}  // namespace

std::string TrainingWords(const v1::TrainingOptions& options) {
  std::string words;
  const auto add = [&](const char* flag, const auto& value, bool is_given) {
    if (is_given) words += fmt::format(" {} {}", flag, value);
  };
  add("--recipe", options.recipe(), options.recipe() == "paper");
  add("--encoder", options.encoder(), options.encoder() != "auto");
  add("--size", options.size(), options.size() != 0);
  add("--precision", options.precision(), !options.precision().empty());
  add("--epochs", options.epochs(), options.epochs() != 0);
  add("--batch-size", options.batch_size(), options.batch_size() != 0);
  add("--learning-rate", options.learning_rate(), options.learning_rate() != 0);
  add("--seed", options.seed(), options.seed() != 0);
  add("--duplicates", options.duplicates(), options.duplicates() == "near");
  add("--false-alarm", options.false_alarm(), options.has_false_alarm());
  if (options.details()) words += " --details";
  add("--tiles", options.tiles(), options.tiles() != 0);
  add("--bands", fmt::to_string(fmt::join(options.bands(), ",")), !options.bands().empty());
  if (options.has_range())
    words += fmt::format(" --range={},{}", options.range().low(), options.range().high());
  return options.unlabelled() ? words + " --unlabelled" : words;
}

v1::Job StartJob(const Connection& daemon, const std::string& dataset, const std::string& model_id,
                 const TrainingFlags& flags) {
  v1::CreateJobRequest request;
  request.set_parent(daemon.Project());
  request.set_dataset(dataset);
  request.set_model_id(model_id.empty() ? std::string(BareName(dataset)) : ToWire(model_id));
  *request.mutable_options() = OptionsMessage(flags);
  request.set_request_id(RandomToken());
  const PartingWords parting(
      fmt::format("the job may have been queued; `{} job list` shows it if so", daemon.Command()));
  return daemon.Call(&JobStub::CreateJob, request).job();
}

v1::Job WaitFor(const Connection& daemon, const std::string& job) {
  v1::WatchJobRequest request;
  request.set_name(job);
  const std::string_view id = ShortName(job);
  const std::string ways =
      fmt::format("`{0} job watch {1}` follows it, and `{0} job cancel {1}` stops it", daemon.Command(), id);
  std::optional<PartingWords> parting(std::in_place, fmt::format("job {} is not cancelled; {}", id, ways));
  v1::Job last;
  WaitTeller teller;
  std::int64_t received = 0;
  const grpc::Status status = daemon.Persist(
      [&](grpc::ClientContext& context) {
        const auto updates = JobStub(daemon.channel()).WatchJob(&context, request);
        ProgressMeter meter;
        for (v1::WatchJobResponse update; updates->Read(&update); last = update.job()) {
          if (update.job().state() != last.state() && !update.job().has_end_time()) {
            const bool is_queued = update.job().state() == v1::JOB_STATE_QUEUED;
            parting.emplace(
                fmt::format("job {} is still {}; {}", id, is_queued ? "queued" : "running", ways));
          }
          ++received;
          teller.Observe(update.job(), meter);
          ShowUpdate(update, last.name().empty(), meter);
          if (!update.entries().empty()) request.set_after_sequence(update.entries().rbegin()->sequence());
        }
        return updates->Finish();
      },
      received);
  if (!status.ok() && !last.name().empty()) Note(fmt::format("job {} is not cancelled; {}", id, ways));
  daemon.Check(status);
  if (last.state() == v1::JOB_STATE_CANCELLED) throw Failure(fmt::format("job {} was cancelled", id));
  if (last.state() != v1::JOB_STATE_SUCCEEDED)
    throw Failure(fmt::format("job {} failed: {}", id, last.error()));
  return last;
}

void Train(const Context& context, const TrainFlags& flags) {
  const v1::Job job =
      StartJob(context.daemon, context.daemon.NameIn(kDatasets, flags.dataset), flags.name, flags.training);
  if (flags.detach) return context.printer.Outcome(ToJson(job), std::string(ShortName(job.name())));
  const v1::Model model = GetModel(context.daemon, WaitFor(context.daemon, job.name()).model());
  context.printer.Outcome(ToJson(model), Summary(model));
}

void ListJobs(const Context& context, const JobListFlags& flags) {
  const Connection& daemon = context.daemon;
  std::vector<std::string> projects{daemon.Project()};
  if (flags.all_projects) {
    const auto listed =
        daemon.Call(&v1::DaemonService::Stub::ListProjects, v1::ListProjectsRequest()).projects();
    projects.assign(listed.begin(), listed.end());
  }
  v1::ListJobsRequest request;
  request.set_unfinished(flags.unfinished);
  std::map<std::int64_t, Json> by_id;
  for (const std::string& project : projects) {
    const auto add = [&](const v1::ListJobsResponse& page) {
      for (const v1::Job& job : page.jobs()) {
        if (flags.unfinished && job.has_end_time()) continue;  // an older daemon sends them all
        Json row = ToJson(job);
        if (flags.all_projects) row["project"] = ShortName(project);
        if (!context.printer.json()) row.update(Json(row["progress"]));
        by_id.emplace(row["id"].get<std::int64_t>(), row);
      }
      return true;
    };
    daemon.ForEachPage(&JobStub::ListJobs, project, add, request);
  }
  Json jobs = Json::array();
  for (auto& [id, row] : by_id) jobs.push_back(std::move(row));
  std::vector<std::string> columns{"id", "state", "dataset", "model", "created", "ended"};
  if (flags.unfinished) columns.back() = "stage";
  if (flags.all_projects) columns.insert(columns.begin() + 1, "project");
  if (flags.all_projects || flags.unfinished) columns.emplace_back("waiting");
  context.printer.List(
      jobs, columns,
      flags.unfinished ? "no job is queued or running" : "no jobs yet; `hackctl train` starts one");
}

void ShowJob(const Context& context, const std::string& id) {
  context.printer.Object(
      ToJson(context.daemon.CallOn(&JobStub::GetJob, context.daemon.NameIn(kJobs, id)).job()));
}

void WatchJob(const Context& context, const std::string& id) {
  PrintTrained(context, WaitFor(context.daemon, context.daemon.NameIn(kJobs, id)));
}

void ShowJobLogs(const Context& context, const std::string& id) {
  Json entries = Json::array();
  context.daemon.ForEachPage(&JobStub::ListJobLogs, context.daemon.NameIn(kJobs, id),
                             [&](const auto& page) { return AppendAll(entries, page.entries()); });
  context.printer.List(entries, {"time", "severity", "message"}, "the job has logged nothing yet");
}

void CancelJob(const Context& context, const std::string& id) {
  const v1::Job job = context.daemon.CallOn(&JobStub::CancelJob, context.daemon.NameIn(kJobs, id)).job();
  context.printer.Outcome(ToJson(job), fmt::format("job {} is cancelled", id));
}

}  // namespace hack
