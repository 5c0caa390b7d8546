#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/whole_file.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {

void ExportModel(const Context& context, const ModelFileFlags& flags) {
  v1::ExportModelRequest request;
  request.set_name(GetModel(context.daemon, context.daemon.NameIn(kModels, flags.model)).name());
  WriteWholeFile(flags.file, [&](std::ostream& out) {
    context.daemon.Stream(&v1::ModelService::Stub::ExportModel, request,
                          [&](const auto& response) { out << response.part(); });
  });
  const std::string out = ToWire(flags.file.string());
  const std::string outcome = fmt::format("exported {} to {}", ShortName(request.name()), out);
  // The file may be standard output.
  if (!context.printer.json()) return Note(outcome);
  context.printer.Outcome({{"model", ShortName(request.name())}, {"out", out}}, outcome);
}

void ImportModel(const Context& context, const ModelFileFlags& flags) {
  constexpr std::size_t kPartBytes = 1 << 20;
  const auto fault = [&](std::string_view cause) {
    return Failure(fmt::format("cannot import '{}': {}", ToWire(flags.file.string()), cause));
  };
  std::ifstream file(flags.file, std::ios::binary);
  if (!file || (file.peek(), file.bad())) throw fault(std::strerror(errno));
  const std::unique_ptr<grpc::ClientContext> call = context.daemon.NewContext();
  v1::ImportModelResponse response;
  const auto writer = v1::ModelService::Stub(context.daemon.channel()).ImportModel(call.get(), &response);
  v1::ImportModelRequest request;
  request.set_parent(context.daemon.Project());
  request.set_model_id(ToWire(flags.model));
  do {
    std::string& part = *request.mutable_part();
    part.resize(kPartBytes);
    part.resize(file.read(part.data(), kPartBytes).gcount());
  } while (writer->Write(request) && file);
  writer->WritesDone();
  try {
    context.daemon.Check(context.daemon.Final(writer->Finish()));
  } catch (const Failure& failure) {
    throw fault(failure.what());
  }
  context.printer.Outcome(ToJson(response.model()), Summary(response.model()));
}

}  // namespace hack
