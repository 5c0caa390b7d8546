#include "hack/v1/scoring_service.grpc.pb.h"
#include "server/rpc/requests.h"
#include "server/rpc/responses.h"
#include "server/rpc/services.h"
#include "server/rpc/status.h"

namespace hack {
namespace {

constexpr int kInputsAtOnce = 256;

OrError<Query> QueryOf(const v1::Input& input) {
  try {
    return Query{FileOf(input), input.class_name()};
  } catch (const Error& error) {
    return error;
  }
}

v1::ScoredImage AnswerMessage(const v1::Input& input, const OrError<ImageRecord>& answer,
                              std::optional<double> threshold) {
  v1::ScoredImage message;
  if (const auto* const error = std::get_if<Error>(&answer)) {
    message.set_error(error->what());
  } else {
    message = ToMessage(std::get<ImageRecord>(answer), threshold);
  }
  message.set_id(input.id());
  return message;
}

class ScoringService final : public v1::ScoringService::Service {
 public:
  explicit ScoringService(const Backend& backend) : serving_(backend.serving), activity_(backend.activity) {}

  grpc::Status Score(grpc::ServerContext*, const v1::ScoreRequest* request,
                     v1::ScoreResponse* response) override {
    return Handle([&] {
      const std::optional<double> threshold = ThresholdOf(*request);
      const auto model = serving_.Open(NameIn(kModels, request->model()));
      const OrError<Query> query = QueryOf(request->input());
      const OrError<ImageRecord> answer = serving_.Score(*model, {&query, 1}).front();
      if (const auto* const error = std::get_if<Error>(&answer)) throw Error(*error);
      response->set_model(model->record().name.In(kModels));
      *response->mutable_image() = AnswerMessage(request->input(), answer, threshold);
    });
  }

  grpc::Status BatchScore(grpc::ServerContext* context, const v1::BatchScoreRequest* request,
                          v1::BatchScoreResponse* response) override {
    return Handle([&] {
      const auto model = serving_.Open(NameIn(kModels, request->model()));
      Answer(*context, *model, request->inputs(), ThresholdOf(*request), *response);
    });
  }

  grpc::Status StreamScore(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::StreamScoreResponse, v1::StreamScoreRequest>* stream) override {
    return Handle([&] {
      std::shared_ptr<const ServedModel> model;
      std::optional<double> threshold;
      for (v1::StreamScoreRequest request; stream->Read(&request);) {
        if (activity_.stopping()) throw Error(ErrorKind::kStopping, "the daemon is stopping");
        if (!model) {
          threshold = ThresholdOf(request);
          model = serving_.Open(NameIn(kModels, request.model()));
        }
        v1::StreamScoreResponse response;
        Answer(*context, *model, request.inputs(), threshold, response);
        if (!stream->Write(response)) return;
      }
    });
  }

 private:
  void Answer(const grpc::ServerContext& context, const ServedModel& model,
              const google::protobuf::RepeatedPtrField<v1::Input>& inputs, std::optional<double> threshold,
              auto& response) {
    CheckInputCount(inputs.size());
    response.set_model(model.record().name.In(kModels));
    for (int begin = 0; begin < inputs.size(); begin += kInputsAtOnce) {
      if (context.IsCancelled()) throw Error(ErrorKind::kStopping, "the call was cancelled");
      std::vector<OrError<Query>> queries;
      for (int i = begin; i < std::min(begin + kInputsAtOnce, inputs.size()); ++i)
        queries.push_back(QueryOf(inputs[i]));
      for (const OrError<ImageRecord>& answer : serving_.Score(model, queries)) {
        const v1::Input& input = inputs[response.images_size()];
        *response.add_images() = AnswerMessage(input, answer, threshold);
      }
    }
  }

  Serving& serving_;
  Activity& activity_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeScoringService(const Backend& backend) {
  return std::make_unique<ScoringService>(backend);
}

}  // namespace hack
