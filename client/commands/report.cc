#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/whole_file.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {

void SaveReport(const Connection& daemon, const v1::RenderReportRequest& request,
                const std::filesystem::path& file) {
  WriteWholeFile(file, [&](std::ostream& out) {
    daemon.Stream(&v1::ModelService::Stub::RenderReport, request,
                  [&](const auto& response) { out << response.part(); });
  });
}

void Report(const Context& context, const ReportFlags& flags) {
  const std::string extension = absl::AsciiStrToLower(flags.out.extension().string());
  const bool picture = extension == ".png";
  if (!picture && extension != ".html" && extension != ".htm")
    throw WrongUsage(fmt::format("--out ends in .html for the report, or .png for one class's disk; not '{}'",
                                 ToWire(flags.out.string())));
  if (picture ? flags.max_megabytes > 0 : flags.side > 0)
    throw WrongUsage("--size is for a .png file, and --max-size for a .html file");
  v1::RenderReportRequest request;
  request.set_model(GetModel(context.daemon, context.daemon.NameIn(kModels, flags.model)).name());
  request.set_format(picture ? v1::REPORT_FORMAT_PNG : v1::REPORT_FORMAT_HTML);
  request.set_class_name(ToWire(flags.class_name));
  request.set_max_bytes(std::llround(flags.max_megabytes * 1e6));
  request.set_side(flags.side);
  SaveReport(context.daemon, request, flags.out);
  const std::string out = ToWire(flags.out.string());
  context.printer.Outcome({{"model", ShortName(request.model())}, {"out", out}}, "wrote " + out);
}

}  // namespace hack
