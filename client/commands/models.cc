#include <fmt/format.h>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using ModelStub = v1::ModelService::Stub;

}  // namespace

v1::Model GetModel(const Connection& daemon, const std::string& name) {
  return daemon.CallOn(&ModelStub::GetModel, name).model();
}

Json ClassesOf(const Connection& daemon, const std::string& model) {
  Json classes = Json::array();
  daemon.ForEachPage(&ModelStub::ListModelClasses, model,
                     [&](const auto& page) { return AppendAll(classes, page.classes()); });
  return classes;
}

std::string Summary(const v1::Model& model) {
  const bool flags_outliers = model.options().recipe() != "paper";
  const bool unlabelled = model.options().unlabelled();
  return fmt::format("{}: {} in {}; {}{}{}, {} skipped", ShortName(model.name()),
                     Counted(model.image_count(), "image", "images"),
                     unlabelled ? Counted(model.kind_count(), "kind", "kinds")
                                : Counted(model.class_count(), "class", "classes"),
                     flags_outliers ? Counted(model.outlier_count(), "outlier, ", "outliers, ") : "",
                     flags_outliers && !unlabelled
                         ? Counted(model.suggestion_count(), "suggested relabel, ", "suggested relabels, ")
                         : "",
                     Counted(model.duplicate_count(), "duplicate", "duplicates"),
                     Counted(model.skipped_count(), "file", "files"));
}

std::string CommandToList(const Connection& daemon, const v1::Model& model, const std::string& finding) {
  return fmt::format("{} ranking {} --finding {}", daemon.Command(),
                     ShellWord(std::string(ShortName(model.name()))), finding);
}

std::string RankedPath(const std::string& typed) {
  return ToWire(typed.starts_with("./") ? typed.substr(2) : typed);
}

std::int64_t WriteRanking(const Connection& daemon, const std::string& model, v1::ListRankingRequest request,
                          std::int64_t most, RowWriter& writer) {
  std::int64_t written = 0;
  request.set_page_size(static_cast<int>(std::min<std::int64_t>(most, 10'000)));
  const auto write = [&](const v1::ListRankingResponse& page) {
    for (int i = 0; i < page.images_size() && written < most; ++i, ++written)
      writer.Write(ToJson(page.images(i)));
    return written < most;
  };
  daemon.ForEachPage(&ModelStub::ListRanking, model, write, std::move(request));
  writer.Flush();
  return written;
}

Format FormatOf(const Context& context, const RowFlags& flags) {
  if (flags.format == "csv") return Format::kCsv;
  return flags.format == "jsonl" || (flags.format.empty() && context.printer.json()) ? Format::kJsonLines
                                                                                     : Format::kTable;
}

void Ranking(const Context& context, const RankingFlags& flags) {
  const std::string model = GetModel(context.daemon, context.daemon.NameIn(kModels, flags.model)).name();
  v1::ListRankingRequest request;
  request.set_class_name(ToWire(flags.rows.class_name));
  request.set_id(RankedPath(flags.path));
  request.set_worst_first(flags.worst > 0);
  if (flags.rows.threshold) request.set_threshold(*flags.rows.threshold);
  request.mutable_findings()->Assign(flags.findings.begin(), flags.findings.end());
  if (flags.group) request.set_group(*flags.group);
  if (flags.kind) request.set_kind(*flags.kind);
  const auto writer = MakeImageWriter(FormatOf(context, flags.rows), RankingColumns());
  if (WriteRanking(context.daemon, model, request, flags.worst > 0 ? flags.worst : INT64_MAX, *writer) > 0)
    return;
  if (!flags.findings.empty() || flags.group || flags.kind)
    return Note(fmt::format("no image of model '{}' matches", ShortName(model)));
  throw Failure(fmt::format("model '{}' ranks no image '{}'{}; paths are relative to the source",
                            ShortName(model), request.id(),
                            request.class_name().empty() ? "" : " in that class"));
}

void ListModels(const Context& context) {
  Json models = Json::array();
  context.daemon.ForEachPage(&ModelStub::ListModels, context.daemon.Project(), [&](const auto& page) {
    for (const v1::Model& model : page.models()) {
      if (!model.damage().empty()) Warn(model.damage());
    }
    return AppendAll(models, page.models());
  });
  context.printer.List(
      models,
      {"name", "version", "dataset", "images", "class_count", "outliers", "bytes", "created", "aliases"},
      "no models yet; `hackctl rank` or `hackctl train` makes one");
}

void ShowModel(const Context& context, const std::string& name) {
  const v1::Model model = GetModel(context.daemon, context.daemon.NameIn(kModels, name));
  Json shown = ToJson(model);
  shown["classes"] = ClassesOf(context.daemon, model.name());
  // Paths are not for a token that may only score.
  if (context.daemon.status().caller().role() == "score") return context.printer.Object(shown);
  if (!model.findings().empty() && !context.printer.json())
    shown["list them with"] = CommandToList(context.daemon, model, "any");
  shown["skipped_files"] = Json::array();
  context.daemon.ForEachPage(&ModelStub::ListModelSkips, model.name(), [&](const auto& page) {
    return AppendAll(shown["skipped_files"], page.skipped_files());
  });
  context.printer.Object(shown);
}

void DeleteModel(const Context& context, const DeleteFlags& flags) {
  v1::DeleteModelRequest request;
  request.set_name(context.daemon.NameIn(kModels, flags.name));
  request.set_all_versions(flags.all_versions);
  ReportDeleted(context.printer, flags.name,
                context.daemon.CallOnce(&ModelStub::DeleteModel, request).versions());
}

}  // namespace hack
