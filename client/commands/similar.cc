// The commands that use the features that a model keeps of its training images.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <iostream>

#include "client/commands/steps.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "client/output/whole_file.h"
#include "hack/v1/model_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

v1::Input OnlyInputOf(const Connection& daemon, const std::filesystem::path& file) {
  std::optional<v1::Input> only;
  OpenFor(daemon, file, {.needs_labels = false})->Read([&](v1::Input& input, double /*fraction*/) {
    if (only) throw BrokenSource(file, "holds several images or embeddings; name a file with one");
    only = std::move(input);
  });
  if (!only) throw BrokenSource(file, "holds no image or embedding");
  only->set_id(ToWire(file.string()));
  only->clear_class_name();
  return std::move(*only);
}

// Asks about IMAGE, which is a file if there is one of that name, and otherwise a path of the ranking.
template <typename Request>
Request RequestAbout(const Connection& daemon, const std::string& model, const std::string& image) {
  Request request;
  request.set_model(daemon.NameIn(kModels, model));
  if (std::error_code error; image.starts_with("s3://") || (std::filesystem::exists(image, error) &&
                                                            !std::filesystem::is_directory(image, error))) {
    *request.mutable_input() = OnlyInputOf(daemon, image);
  } else {
    request.set_id(RankedPath(image));
  }
  return request;
}

// The daemon does not know what IMAGE was taken for, and a failure should say.
auto Ask(const Connection& daemon, auto method, const auto& request) {
  try {
    return daemon.Call(method, request);
  } catch (const Failure& failure) {
    if (request.has_input()) throw Failure(fmt::format("'{}': {}", request.input().id(), failure.what()));
    if (std::string_view(failure.what()).find("ranks no image") == std::string_view::npos) throw;
    throw Failure(fmt::format("there is no file '{}', and {}", request.id(), failure.what()));
  }
}

void RequireExtension(const std::filesystem::path& out, std::string_view extension) {
  if (absl::AsciiStrToLower(out.extension().string()) != extension)
    throw WrongUsage(fmt::format("--out ends in {}; not '{}'", extension, ToWire(out.string())));
}

void PrintExplanation(const v1::ExplainImageResponse& response) {
  const v1::ScoredImage& image = response.image();
  std::cout << Printable(fmt::format("{}: {} {}", image.id(),
                                     image.has_rank() ? "a training image of" : "a new image, judged by",
                                     ShortName(response.model())))
            << "\n\n";
  for (const std::string& reason : response.reasons()) std::cout << Printable(reason) << '\n';
  if (response.neighbours().empty()) return;
  std::cout << "\nNearest training images:\n";
  const auto table =
      MakeRowWriter(Format::kTable,
                    {"path", image.has_kind() ? "kind" : "class", "distance", "norm", "findings"}, std::cout);
  for (const v1::SimilarImage& neighbour : response.neighbours()) table->Write(ToJson(neighbour));
  table->Flush();
}

}  // namespace

void Similar(const Context& context, const SimilarFlags& flags) {
  auto request = RequestAbout<v1::FindSimilarRequest>(context.daemon, flags.model, flags.image);
  request.set_count(flags.count);
  const v1::FindSimilarResponse response = Ask(context.daemon, &v1::ModelService::Stub::FindSimilar, request);
  const auto writer = MakeImageWriter(FormatOf(context, flags.rows), SimilarColumns());
  for (const v1::SimilarImage& similar : response.images()) writer->Write(ToJson(similar));
  writer->Flush();
}

void Explain(const Context& context, const ExplainFlags& flags) {
  if (!flags.out.empty()) RequireExtension(flags.out, ".png");
  auto request = RequestAbout<v1::ExplainImageRequest>(context.daemon, flags.model, flags.image);
  request.set_with_picture(!flags.out.empty());
  if (!flags.class_name.empty()) {
    if (!request.has_input())
      throw WrongUsage(
          fmt::format("--class is for judging a file, and there is no file '{}'", ToWire(flags.image)));
    request.mutable_input()->set_class_name(ToWire(flags.class_name));
  }
  const v1::ExplainImageResponse response =
      Ask(context.daemon, &v1::ModelService::Stub::ExplainImage, request);
  if (request.with_picture())
    WriteWholeFile(flags.out, [&](std::ostream& out) { out << response.picture(); });
  if (context.printer.json()) return context.printer.Object(ToJson(response));
  PrintExplanation(response);
  if (request.with_picture()) std::cout << "\nWrote " << Printable(ToWire(flags.out.string())) << '\n';
}

void Embeddings(const Context& context, const EmbeddingsFlags& flags) {
  RequireExtension(flags.out, ".npy");
  const v1::Model model = GetModel(context.daemon, context.daemon.NameIn(kModels, flags.model));
  v1::ExportEmbeddingsRequest request;
  request.set_model(model.name());
  WriteWholeFile(flags.out, [&](std::ostream& out) {
    context.daemon.Stream(&v1::ModelService::Stub::ExportEmbeddings, request,
                          [&](const auto& response) { out << response.part(); });
  });
  const std::string out = ToWire(flags.out.string());
  context.printer.Outcome({{"model", ShortName(model.name())}, {"out", out}, {"images", model.image_count()}},
                          fmt::format("wrote {} to {}, in the order of the ranking",
                                      Counted(model.image_count(), "row", "rows"), out));
}

}  // namespace hack
