#include <fmt/ranges.h>

#include "client/commands/steps.h"
#include "client/output/console.h"
#include "hack/v1/dataset_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using DatasetStub = v1::DatasetService::Stub;

}  // namespace

void SubmitDataset(const Context& context, const SubmitFlags& flags) {
  const v1::Dataset dataset = Upload(context.daemon, flags).dataset;
  if (dataset.skipped_count() > 0) {
    Warn(fmt::format("skipped {}; `hackctl dataset show {}` gives the reasons",
                     Counted(dataset.skipped_count(), "file", "files"), ShortName(dataset.name())));
  }
  context.printer.Outcome(ToJson(dataset), fmt::format("{}: {} in {}", ShortName(dataset.name()),
                                                       Counted(dataset.image_count(), "image", "images"),
                                                       Counted(dataset.class_count(), "class", "classes")));
}

void ListDatasets(const Context& context) {
  Json datasets = Json::array();
  context.daemon.ForEachPage(&DatasetStub::ListDatasets, context.daemon.Project(),
                             [&](const auto& page) { return AppendAll(datasets, page.datasets()); });
  context.printer.List(datasets, {"name", "version", "images", "class_count", "skipped", "bytes", "created"},
                       "no data sets yet; `hackctl dataset submit` adds one");
}

void ShowDataset(const Context& context, const std::string& name) {
  const Connection& daemon = context.daemon;
  const v1::Dataset dataset =
      daemon.CallOn(&DatasetStub::GetDataset, daemon.NameIn(kDatasets, name)).dataset();
  Json shown = ToJson(dataset);
  shown["classes"] = Json::array();
  shown["skipped_files"] = Json::array();
  daemon.ForEachPage(&DatasetStub::ListDatasetClasses, dataset.name(),
                     [&](const auto& page) { return AppendAll(shown["classes"], page.classes()); });
  daemon.ForEachPage(&DatasetStub::ListDatasetSkips, dataset.name(), [&](const auto& page) {
    return AppendAll(shown["skipped_files"], page.skipped_files());
  });
  context.printer.Object(shown);
}

void DeleteDataset(const Context& context, const DeleteFlags& flags) {
  v1::DeleteDatasetRequest request;
  request.set_name(context.daemon.NameIn(kDatasets, flags.name));
  request.set_all_versions(flags.all_versions);
  request.set_unfinished(flags.unfinished);
  const v1::DeleteDatasetResponse response = context.daemon.CallOnce(&DatasetStub::DeleteDataset, request);
  if (!flags.unfinished) return ReportDeleted(context.printer, flags.name, response.versions());
  context.printer.Outcome(
      {{"uploads", response.upload_count()}},
      "gave up " + Counted(response.upload_count(), "unfinished upload", "unfinished uploads"));
}

void ReportDeleted(const Printer& printer, const std::string& typed,
                   const google::protobuf::RepeatedField<std::int64_t>& versions) {
  std::vector<std::string> names;
  for (const std::int64_t version : versions)
    names.push_back(fmt::format("{}@{}", ToWire(typed.substr(0, typed.find('@'))), version));
  printer.Outcome({{"deleted", names}}, fmt::format("deleted {}", fmt::join(names, ", ")));
}

}  // namespace hack
