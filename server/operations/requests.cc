#include "server/operations/requests.h"

#include <fmt/format.h>

#include <cmath>

#include "core/errors/error.h"
#include "proto/wire/text.h"
#include "server/inputs/embedding.h"
#include "server/inputs/preprocessing.h"

namespace hack {
namespace {

constexpr int kMostInputs = 10'000;
constexpr std::size_t kLongestRequestId = 128;

Error Malformed(const std::string& name, std::string_view form) {
  return {ErrorCode::kInvalid, fmt::format("'{}' is not of the form {}; {}", name, form, kNameRule)};
}

}  // namespace

std::string ProjectOf(const std::string& parent, const Limits& limits) {
  const std::optional<std::string> project = ParseProjectName(parent);
  if (!project) throw Malformed(parent, "projects/PROJECT");
  limits.CheckName(*project);
  return *project;
}

ResourceName NameIn(std::string_view collection, const std::string& name) {
  const std::optional<ResourceName> parsed = ParseResourceName(name, collection);
  if (!parsed) throw Malformed(name, fmt::format("projects/PROJECT/{}/NAME[@VERSION]", collection));
  return *parsed;
}

Numbered NumberedIn(std::string_view collection, const std::string& name) {
  const std::optional<ResourceName> parsed = ParseResourceName(name, collection);
  const std::optional<std::int64_t> id = parsed ? ParsePositive(parsed->Short()) : std::nullopt;
  if (!parsed || !id) {
    throw Error(ErrorCode::kInvalid,
                fmt::format("'{}' is not of the form projects/PROJECT/{}/NUMBER", name, collection));
  }
  return {parsed->project, *id};
}

std::string NewName(const std::string& name, const Limits& limits) {
  limits.CheckName(name);
  if (!IsValidName(name))
    throw Error(ErrorCode::kInvalid, fmt::format("'{}' cannot be a name: {}", name, kNameRule));
  return name;
}

std::string RequestId(const std::string& id) {
  if (id.size() <= kLongestRequestId) return id;
  throw Error(ErrorCode::kInvalid, fmt::format("a request id has at most {} bytes", kLongestRequestId));
}

void RequireOfRequest(bool holds, const char* rule) {
  if (!holds) throw Error(ErrorCode::kInvalid, rule);
}

std::string AuthorOf(const Caller& caller, const std::string& given, const Limits& limits) {
  if (!caller.name.empty()) return caller.name;
  limits.CheckName(given);
  return given;
}

void RequireNoBoxes(const v1::Input& input) {
  if (input.boxes_size() > 0)
    throw Error(ErrorCode::kInvalid, "this call is about one image, so its input cannot have boxes");
}

void CheckInputCount(const google::protobuf::RepeatedPtrField<v1::Input>& inputs) {
  std::int64_t count = 0;
  for (const v1::Input& input : inputs) count += std::max(input.boxes_size(), 1);
  if (count <= kMostInputs) return;
  throw Error(ErrorCode::kInvalid,
              fmt::format("a request holds at most {} inputs, not {}", kMostInputs, count));
}

std::string FileOf(const v1::Input& input, const ImportRoots& roots, const Limits& limits) {
  switch (input.content_case()) {
    case v1::Input::kFile:
      return input.file();
    case v1::Input::kPixels:
      return PixelsAsFile(input.pixels().width(), input.pixels().height(), input.pixels().channels(),
                          input.pixels().data());
    case v1::Input::kEmbedding:
      return EmbeddingAsFile(input.embedding().values());
    case v1::Input::kServerPath:
      return roots.Read(FromWire(input.server_path()), limits);
    case v1::Input::kUnreadable:
      throw Error(ErrorCode::kInvalid,
                  input.unreadable().empty() ? "it could not be read" : input.unreadable());
    default:
      throw Error(ErrorCode::kInvalid, "the input has no file, pixels or embedding");
  }
}

JobOptions FromMessage(const v1::TrainingOptions& message, const WeightsLibrary& weights) {
  if (!message.duplicates().empty() && message.duplicates() != "exact" && message.duplicates() != "near") {
    throw Error(ErrorCode::kInvalid,
                fmt::format("duplicates are 'exact' or 'near', not '{}'", message.duplicates()));
  }
  const bool automatic = message.encoder().empty() || message.encoder() == "auto";
  return {.recipe = message.recipe().empty() ? Recipe::kAnchored : ParseRecipe(message.recipe()),
          .encoder = automatic ? std::nullopt : std::optional(weights.Find(message.encoder())),
          .schedule = {.epochs = message.epochs(),
                       .batch_size = message.batch_size(),
                       .learning_rate = message.learning_rate()},
          .seed = message.seed(),
          .size = message.size(),
          .precision =
              message.precision().empty() ? std::nullopt : std::optional(ParsePrecision(message.precision())),
          .classes = {message.classes().begin(), message.classes().end()},
          .strict = message.strict(),
          .merge_near_copies = message.duplicates() == "near",
          .unlabelled = message.unlabelled(),
          .false_alarm = message.has_false_alarm() ? std::optional(message.false_alarm()) : std::nullopt,
          .range = message.has_range()
                       ? std::optional(ValueRange{message.range().low(), message.range().high()})
                       : std::nullopt,
          .bands = {message.bands().begin(), message.bands().end()},
          .use_decisions = message.use_decisions(),
          .details = message.details(),
          .tiles = message.tiles()};
}

double CheckedThreshold(double threshold) {
  if (!std::isfinite(threshold) || threshold < 0)
    throw Error(ErrorCode::kInvalid, "a threshold is a norm: a number from 0 up");
  return threshold;
}

}  // namespace hack
