#include "client/output/documents.h"

#include <absl/strings/ascii.h>
#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <stdexcept>

#include "client/output/console.h"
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

// One for each field of ScoredImage, in its order.
std::vector<std::string> ImageColumns() {
  const google::protobuf::Descriptor& image = *v1::ScoredImage::descriptor();
  std::vector<std::string> columns(image.field_count());
  for (int i = 0; i < image.field_count(); ++i) columns[i] = image.field(i)->name();
  std::ranges::replace(columns, std::string("id"), "path");
  std::ranges::replace(columns, std::string("class_name"), "class");
  return columns;
}

Json CellOf(const v1::ScoredImage& image, const google::protobuf::FieldDescriptor& field) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& reflection = *v1::ScoredImage::GetReflection();
  if (field.number() != v1::ScoredImage::kIdFieldNumber && !reflection.HasField(image, &field)) return {};
  switch (field.cpp_type()) {
    case Field::CPPTYPE_BOOL:
      return reflection.GetBool(image, &field);
    case Field::CPPTYPE_INT32:
      return reflection.GetInt32(image, &field);
    case Field::CPPTYPE_INT64:
      return reflection.GetInt64(image, &field);
    case Field::CPPTYPE_DOUBLE:
      return Rounded(true, reflection.GetDouble(image, &field));
    case Field::CPPTYPE_STRING:
      return reflection.GetString(image, &field);
    case Field::CPPTYPE_ENUM:
      return LastWord(std::string(reflection.GetEnum(image, &field)->name()));
    default:
      throw std::logic_error(fmt::format("the field {} is not one value", field.name()));
  }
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
          {"strict", options.strict()},
          {"false_alarm", If(options.has_false_alarm(), options.false_alarm())},
          {"range", If(options.has_range(), Json::array({options.range().low(), options.range().high()}))},
          {"bands", std::vector<int>(options.bands().begin(), options.bands().end())},
          {"use_decisions", options.use_decisions()},
          {"details", options.details()},
          {"tiles", If(options.tiles() != 0, options.tiles())}};
}

Json FindingsJson(const google::protobuf::RepeatedPtrField<v1::FindingCount>& counts) {
  Json findings = Json::object();
  for (const v1::FindingCount& counted : counts) findings[counted.finding()] = counted.image_count();
  return findings;
}

Json HeatJson(const v1::HeatMap& map) {
  Json document = RegionOf(map);
  Json& rows = document["values"] = Json::array();
  for (int cell = 0; cell < map.values_size(); ++cell)
    rows[cell / std::max(map.columns(), 1)].push_back(Rounded(true, map.values(cell)));
  return document;
}

}  // namespace

Json RegionOf(const v1::HeatMap& map) {
  const v1::Box& box = map.oddest_region();
  const auto pixels = [&](double value) { return If(map.has_oddest_region(), std::llround(value)); };
  return {{"region_left", pixels(box.left())},
          {"region_top", pixels(box.top())},
          {"region_width", pixels(box.width())},
          {"region_height", pixels(box.height())}};
}

std::string_view BareName(const std::string& name) {
  return ShortName(name).substr(0, ShortName(name).find('@'));
}

bool IsAlias(const std::string& model) {
  return !ParseResourceName(model, kModels).value_or(ResourceName{}).alias.empty();
}

Json ToJson(const v1::AliasChange& change) {
  return {{"time", Time(change.time())},
          {"alias", change.alias()},
          {"action", change.action()},
          {"old_version", If(change.old_version() != 0, change.old_version())},
          {"new_version", If(change.new_version() != 0, change.new_version())},
          {"author", Text(change.author())}};
}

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

Json ToJson(const v1::Decision& decision) {
  return {{"path", decision.id()},
          {"decision",
           If(decision.verdict() != v1::VERDICT_UNSPECIFIED, LastWord(v1::Verdict_Name(decision.verdict())))},
          {"class", Text(decision.new_class())},
          {"author", Text(decision.author())},
          {"time", Time(decision.time())},
          {"old_class", decision.class_name()}};
}

Json ToJson(const v1::ExplainImageResponse& explanation) {
  const auto without_error = [](Json row) {
    row.erase("error");
    return row;
  };
  Json document = without_error(ToJson(explanation.image()));
  document["model"] = ShortName(explanation.model());
  document["reasons"] = std::vector<std::string>(explanation.reasons().begin(), explanation.reasons().end());
  document["threshold"] = Rounded(explanation.has_threshold(), explanation.threshold());
  document["group_size"] = If(explanation.group_size() > 0, explanation.group_size());
  document["heat_map"] = explanation.has_heat_map() ? HeatJson(explanation.heat_map()) : Json();
  Json& neighbours = document["neighbours"] = Json::array();
  for (const v1::SimilarImage& neighbour : explanation.neighbours())
    neighbours.push_back(without_error(ToJson(neighbour)));
  return document;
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

Json ToJson(const v1::ImageChange& change) {
  const v1::ScoredImage& before = change.before();
  const v1::ScoredImage& after = change.after();
  return {
      {"path", (change.has_after() ? after : before).id()},
      {"changes", change.changes()},
      {"old_class", Text(before.class_name())},
      {"new_class", Text(after.class_name())},
      {"old_findings", Text(before.findings())},
      {"new_findings", Text(after.findings())},
      {"old_norm", Rounded(before.has_norm(), before.norm())},
      {"new_norm", Rounded(after.has_norm(), after.norm())},
      {"old_outlier", If(before.has_outlier(), before.outlier())},
      {"new_outlier", If(after.has_outlier(), after.outlier())},
      {"old_path", If(change.has_before() && change.has_after() && before.id() != after.id(), before.id())}};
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
          {"bytes", model.size_bytes()},
          {"findings", FindingsJson(model.findings())},
          {"aliases", std::vector<std::string>(model.aliases().begin(), model.aliases().end())},
          {"damage", Text(model.damage())}};
}

Json ToJson(const v1::ModelClass& listed) {
  return {{"class", listed.class_name()},
          {"images", listed.image_count()},
          {"outliers", If(listed.has_threshold(), listed.outlier_count())},
          {"suggestions", If(listed.has_threshold(), listed.suggestion_count())},
          {"duplicates", listed.duplicate_count()},
          {"threshold", Rounded(listed.has_threshold(), listed.threshold())},
          {"findings", FindingsJson(listed.findings())}};
}

Json ToJson(const v1::ScoredImage& image) {
  static const std::vector<std::string> columns = ImageColumns();
  Json row;
  for (int i = 0; i < std::ssize(columns); ++i)
    row[columns[i]] = CellOf(image, *v1::ScoredImage::descriptor()->field(i));
  return row;
}

Json ToJson(const v1::SimilarImage& similar) {
  Json row = ToJson(similar.image());
  row["distance"] = Rounded(true, similar.distance());
  return row;
}

Json ToJson(const v1::SkippedFile& skipped) { return {{"path", skipped.id()}, {"reason", skipped.reason()}}; }

std::vector<std::string> RankingColumns() {
  std::vector<std::string> columns = ImageColumns();
  std::erase(columns, "error");
  return columns;
}

std::vector<std::string> ScoreColumns(Format format) {
  std::vector<std::string> columns = ImageColumns();
  columns.insert(std::ranges::find(columns, "error"), "model");
  // A table leaves empty columns out, and in the first release these two always were. Put last, they move no
  // other.
  if (format == Format::kTable)
    std::ranges::stable_partition(columns,
                                  [](const std::string& name) { return !name.starts_with("duplicate_"); });
  return columns;
}

std::vector<std::string> SimilarColumns() {
  std::vector<std::string> columns = RankingColumns();
  columns.emplace_back("distance");
  return columns;
}

std::unique_ptr<RowWriter> MakeImageWriter(Format format, std::vector<std::string> columns) {
  return MakeRowWriter(format, std::move(columns), std::cout,
                       {.width = OutputWidth(),
                        .spare = {{"x", "y"},
                                  {"suggestion_margin"},
                                  {"model"},
                                  {"duplicate_kind"},
                                  {"rank"},
                                  {"typicality"},
                                  {"label_quality"},
                                  {"region_norm"}}});
}

}  // namespace hack
