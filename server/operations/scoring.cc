#include <fmt/format.h>

#include "server/operations/boxes.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

constexpr std::size_t kInputsAtOnce = 256;
constexpr std::size_t kBytesAtOnce = 64 << 20;

// A token that may only score learns that an image is a copy, and not of which.
v1::ScoredImage AnswerMessage(const Call& call, const std::string& id, const OrError<ImageRecord>& answer,
                              std::optional<double> threshold) {
  v1::ScoredImage message;
  if (const auto* const error = std::get_if<Error>(&answer)) {
    message.set_error(error->what());
  } else {
    message = ToMessage(std::get<ImageRecord>(answer), threshold);
  }
  message.set_id(id);
  if (call.caller().role == Role::kScore) message.clear_duplicate_of();
  return message;
}

OrError<Query> QueryOf(const Backend& backend, const Call& call, const v1::Input& input) {
  try {
    return Query{FileOf(input, call.roots(), backend.limits), input.class_name()};
  } catch (const Error& error) {
    return error;
  }
}

void RequireDetails(const ModelRecord& model) {
  if (model.settings.training.encoder.details) return;
  throw Error(ErrorCode::kInvalid,
              fmt::format("model '{}' has no heat maps; train it with --details", model.name.Short()));
}

v1::HeatMap HeatMessage(const OrError<ImageRecord>& answer) {
  const auto* const record = std::get_if<ImageRecord>(&answer);
  return record != nullptr && record->heat ? ToMessage(*record->heat) : v1::HeatMap();
}

// A few at a time, since a short request can name many large files.
void Answer(const Backend& backend, Call& call, const ServedModel& model, const auto& request,
            std::optional<double> threshold, auto& response) {
  const google::protobuf::RepeatedPtrField<v1::Input>& inputs = request.inputs();
  if (request.with_heat_maps()) RequireDetails(model.record());
  CheckInputCount(inputs);
  response.set_model(model.record().name.In(kModels));
  std::vector<OrError<Query>> queries;
  std::vector<const std::string*> ids;
  std::size_t bytes = 0;
  const auto score = [&] {
    const auto answers = backend.serving.Score(model, queries, [&] { return call.IsWanted(); });
    for (std::size_t i = 0; i < answers.size(); ++i) {
      *response.add_images() = AnswerMessage(call, *ids[i], answers[i], threshold);
      if (request.with_heat_maps()) *response.add_heat_maps() = HeatMessage(answers[i]);
    }
    queries.clear();
    ids.clear();
    bytes = 0;
  };
  const auto add = [&](const std::string& id, OrError<Query> query) {
    if (const auto* const valid = std::get_if<Query>(&query)) bytes += valid->file.size();
    queries.push_back(std::move(query));
    ids.push_back(&id);
    if (queries.size() == kInputsAtOnce || bytes >= kBytesAtOnce) score();
  };
  for (const v1::Input& input : inputs) {
    if (queries.empty() || input.boxes_size() > 0) call.Check();
    if (input.boxes_size() == 0) add(input.id(), QueryOf(backend, call, input));
    CutBoxes(backend, call, input, [&](const v1::Box& box, OrError<std::string> file) {
      if (const auto* const error = std::get_if<Error>(&file)) return add(box.id(), *error);
      add(box.id(), Query{std::get<std::string>(std::move(file)), box.class_name()});
    });
  }
  if (!queries.empty()) score();
}

}  // namespace

Reply Score(const Backend& backend, const Origin& origin, const v1::ScoreRequest& request,
            v1::ScoreResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call& call) {
    const std::optional<double> threshold = ThresholdOf(request);
    const auto model = backend.serving.Open(NameIn(kModels, request.model()));
    RequireNoBoxes(request.input());
    if (request.with_heat_map()) RequireDetails(model->record());
    const OrError<Query> query = QueryOf(backend, call, request.input());
    const OrError<ImageRecord> answer =
        backend.serving.Score(*model, {&query, 1}, [&] { return call.IsWanted(); }).front();
    if (const auto* const error = std::get_if<Error>(&answer)) throw Error(*error);
    response.set_model(model->record().name.In(kModels));
    *response.mutable_image() = AnswerMessage(call, request.input().id(), answer, threshold);
    if (request.with_heat_map() && std::get<ImageRecord>(answer).heat)
      *response.mutable_heat_map() = HeatMessage(answer);
  });
}

Reply BatchScore(const Backend& backend, const Origin& origin, const v1::BatchScoreRequest& request,
                 v1::BatchScoreResponse& response) {
  return backend.gate.Serve(origin, request, Role::kScore, [&](Call& call) {
    const auto model = backend.serving.Open(NameIn(kModels, request.model()));
    Answer(backend, call, *model, request, ThresholdOf(request), response);
  });
}

Reply StreamScore(const Backend& backend, const Origin& origin,
                  const RequestStream<v1::StreamScoreRequest>& requests,
                  const ResponseStream<v1::StreamScoreResponse>& responses) {
  return backend.gate.ServeStream<v1::StreamScoreRequest>(origin, Role::kScore, [&](Call& call) {
    std::shared_ptr<const ServedModel> model;
    std::optional<double> threshold;
    v1::StreamScoreRequest request;
    while (backend.activity.Resting([&] { return call.Read(requests, request); })) {
      if (backend.activity.stopping()) throw Error(ErrorCode::kStopping, "the daemon is stopping");
      if (!model) {
        threshold = ThresholdOf(request);
        model = backend.serving.Open(NameIn(kModels, request.model()));
      }
      v1::StreamScoreResponse response;
      Answer(backend, call, *model, request, threshold, response);
      if (!responses(response)) return;
    }
  });
}

}  // namespace hack::operations
