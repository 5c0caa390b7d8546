#include "client/output/documents.h"

#include <absl/strings/ascii.h>
#include <fmt/chrono.h>

#include <cmath>

#include "proto/wire/resource_name.h"

namespace hack {
namespace {

template <typename Value>
Json If(bool present, const Value& value) {
  return present ? Json(value) : Json();
}

Json Text(const std::string& text) { return If(!text.empty(), text); }

// To six places, as in CSV, so that both formats hold the same number.
Json Rounded(bool present, double number) { return If(present, std::round(number * 1e6) / 1e6); }

Json Time(const google::protobuf::Timestamp& time) {
  return If(time.seconds() != 0,
            fmt::format("{:%FT%TZ}", std::chrono::sys_seconds(std::chrono::seconds(time.seconds()))));
}

// JOB_STATE_RUNNING is "running".
std::string LastWord(const std::string& constant) {
  return absl::AsciiStrToLower(constant.substr(constant.rfind('_') + 1));
}

std::string_view BareName(const std::string& name) {
  return ShortName(name).substr(0, ShortName(name).find('@'));
}

Json OptionsJson(const v1::TrainingOptions& options) {
  return {{"recipe", options.recipe()},
          {"encoder", options.encoder()},
          {"size", If(options.size() != 0, options.size())},
          {"precision", options.precision()},
          {"epochs", If(options.epochs() != 0, options.epochs())},
          {"batch_size", If(options.batch_size() != 0, options.batch_size())},
          {"learning_rate", If(options.learning_rate() != 0, options.learning_rate())},
          {"seed", options.seed()},
          {"classes", std::vector<std::string>(options.classes().begin(), options.classes().end())},
          {"duplicates", options.duplicates()},
          {"unlabelled", options.unlabelled()},
          {"strict", options.strict()}};
}

}  // namespace

Json ToJson(const v1::Dataset& dataset) {
  return {{"name", BareName(dataset.name())},
          {"version", dataset.version()},
          {"created", Time(dataset.create_time())},
          {"images", dataset.image_count()},
          {"class_count", dataset.class_count()},
          {"skipped", dataset.skipped_count()},
          {"embedding_width", If(dataset.embedding_width() > 0, dataset.embedding_width())},
          {"bytes", dataset.size_bytes()}};
}

Json ToJson(const v1::DatasetClass& listed) {
  return {{"class", listed.class_name()}, {"images", listed.image_count()}};
}

Json ToJson(const v1::GetStatusResponse& status) {
  return {{"version", status.version()},
          {"started", Time(status.start_time())},
          {"device", status.device()},
          {"cores", status.cores()},
          {"memory_bytes", status.memory_bytes()},
          {"running_jobs", status.running_jobs()},
          {"queued_jobs", status.queued_jobs()}};
}

Json ToJson(const v1::Job& job) {
  const v1::JobProgress& progress = job.progress();
  const bool staged = !progress.stage().empty();
  return {{"id", ParsePositive(ShortName(job.name())).value_or(0)},
          {"state", LastWord(v1::JobState_Name(job.state()))},
          {"dataset", ShortName(job.dataset())},
          {"model", ShortName(job.model())},
          {"progress",
           {{"stage", Text(progress.stage())},
            {"fraction", Rounded(true, progress.fraction())},
            {"tasks_done", If(staged, progress.tasks_done())},
            {"tasks", If(staged, progress.task_count())},
            {"waiting", Text(progress.waiting())}}},
          {"options", OptionsJson(job.options())},
          {"created", Time(job.create_time())},
          {"started", Time(job.start_time())},
          {"ended", Time(job.end_time())},
          {"error", Text(job.error())}};
}

Json ToJson(const v1::LogEntry& entry) {
  return {{"time", Time(entry.time())},
          {"severity", LastWord(v1::Severity_Name(entry.severity()))},
          {"message", entry.message()}};
}

Json ToJson(const v1::Model& model) {
  return {{"name", BareName(model.name())},
          {"version", model.version()},
          {"created", Time(model.create_time())},
          {"dataset", ShortName(model.dataset())},
          {"job", If(!model.job().empty(), ParsePositive(ShortName(model.job())).value_or(0))},
          {"options", OptionsJson(model.options())},
          {"preprocessing", model.preprocessing()},
          {"device", model.device()},
          {"threads_per_class", model.threads_per_class()},
          {"images", model.image_count()},
          {"class_count", model.class_count()},
          {"kinds", If(model.kind_count() > 0, model.kind_count())},
          {"outliers", If(model.options().recipe() != "paper", model.outlier_count())},
          {"suggestions", If(model.options().recipe() != "paper", model.suggestion_count())},
          {"duplicates", model.duplicate_count()},
          {"skipped", model.skipped_count()},
          {"bytes", model.size_bytes()}};
}

Json ToJson(const v1::ModelClass& listed) {
  return {{"class", listed.class_name()},
          {"images", listed.image_count()},
          {"outliers", If(listed.has_threshold(), listed.outlier_count())},
          {"suggestions", If(listed.has_threshold(), listed.suggestion_count())},
          {"duplicates", listed.duplicate_count()},
          {"threshold", Rounded(listed.has_threshold(), listed.threshold())}};
}

Json ToJson(const v1::ScoredImage& image) {
  const bool duplicate = image.duplicate_kind() != v1::DUPLICATE_KIND_UNSPECIFIED;
  return {{"path", image.id()},
          {"class", Text(image.class_name())},
          {"rank", If(image.has_rank(), image.rank())},
          {"typicality", Rounded(image.has_typicality(), image.typicality())},
          {"norm", Rounded(image.has_norm(), image.norm())},
          {"x", Rounded(image.has_x(), image.x())},
          {"y", Rounded(image.has_y(), image.y())},
          {"outlier", If(image.has_outlier(), image.outlier())},
          {"suggested_class", Text(image.suggested_class())},
          {"suggestion_margin", Rounded(image.has_suggestion_margin(), image.suggestion_margin())},
          {"duplicate_of", Text(image.duplicate_of())},
          {"duplicate_kind", If(duplicate, LastWord(v1::DuplicateKind_Name(image.duplicate_kind())))},
          {"kind", If(image.has_kind(), image.kind())},
          {"error", Text(image.error())}};
}

Json ToJson(const v1::SkippedFile& skipped) { return {{"path", skipped.id()}, {"reason", skipped.reason()}}; }

std::vector<std::string> RankingColumns() {
  return {"path",
          "class",
          "rank",
          "typicality",
          "norm",
          "x",
          "y",
          "outlier",
          "suggested_class",
          "suggestion_margin",
          "duplicate_of",
          "duplicate_kind",
          "kind"};
}

std::vector<std::string> ScoreColumns() {
  std::vector<std::string> columns = RankingColumns();
  columns.insert(columns.end(), {"model", "error"});
  return columns;
}

}  // namespace hack
