#include "hack/v1/scoring_service.grpc.pb.h"
#include "server/rpc/requests.h"
#include "server/rpc/responses.h"
#include "server/rpc/services.h"

namespace hack {
namespace {

constexpr std::size_t kInputsAtOnce = 256;
constexpr std::size_t kBytesAtOnce = 64 << 20;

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
  explicit ScoringService(const Backend& backend)
      : serving_(backend.serving),
        activity_(backend.activity),
        gate_(backend.gate),
        limits_(backend.limits) {}

  grpc::Status Score(grpc::ServerContext* context, const v1::ScoreRequest* request,
                     v1::ScoreResponse* response) override {
    return gate_.Serve(context, request, Role::kScore, [&](Call& call) {
      const std::optional<double> threshold = ThresholdOf(*request);
      const auto model = serving_.Open(NameIn(kModels, request->model()));
      const OrError<Query> query = QueryOf(call, request->input());
      const OrError<ImageRecord> answer =
          serving_.Score(*model, {&query, 1}, [&] { return call.IsWanted(); }).front();
      if (const auto* const error = std::get_if<Error>(&answer)) throw Error(*error);
      response->set_model(model->record().name.In(kModels));
      *response->mutable_image() = AnswerMessage(request->input(), answer, threshold);
    });
  }

  grpc::Status BatchScore(grpc::ServerContext* context, const v1::BatchScoreRequest* request,
                          v1::BatchScoreResponse* response) override {
    return gate_.Serve(context, request, Role::kScore, [&](Call& call) {
      const auto model = serving_.Open(NameIn(kModels, request->model()));
      Answer(call, *model, request->inputs(), ThresholdOf(*request), *response);
    });
  }

  grpc::Status StreamScore(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::StreamScoreResponse, v1::StreamScoreRequest>* stream) override {
    return gate_.ServeStream<v1::StreamScoreRequest>(context, Role::kScore, [&](Call& call) {
      std::shared_ptr<const ServedModel> model;
      std::optional<double> threshold;
      v1::StreamScoreRequest request;
      while (activity_.Resting([&] { return call.Read(*stream, request); })) {
        if (activity_.stopping()) throw Error(ErrorCode::kStopping, "the daemon is stopping");
        if (!model) {
          threshold = ThresholdOf(request);
          model = serving_.Open(NameIn(kModels, request.model()));
        }
        v1::StreamScoreResponse response;
        Answer(call, *model, request.inputs(), threshold, response);
        if (!stream->Write(response)) return;
      }
    });
  }

 private:
  OrError<Query> QueryOf(const Call& call, const v1::Input& input) const {
    try {
      return Query{FileOf(input, call.roots(), limits_), input.class_name()};
    } catch (const Error& error) {
      return error;
    }
  }

  // A few at a time, since a short request can name many large files.
  void Answer(Call& call, const ServedModel& model,
              const google::protobuf::RepeatedPtrField<v1::Input>& inputs, std::optional<double> threshold,
              auto& response) {
    CheckInputCount(inputs.size());
    response.set_model(model.record().name.In(kModels));
    while (response.images_size() < inputs.size()) {
      call.Check();
      std::vector<OrError<Query>> queries;
      std::size_t bytes = 0;
      for (int i = response.images_size();
           i < inputs.size() && queries.size() < kInputsAtOnce && bytes < kBytesAtOnce; ++i) {
        if (const auto* const query = std::get_if<Query>(&queries.emplace_back(QueryOf(call, inputs[i]))))
          bytes += query->file.size();
      }
      for (const OrError<ImageRecord>& answer :
           serving_.Score(model, queries, [&] { return call.IsWanted(); })) {
        const v1::Input& input = inputs[response.images_size()];
        *response.add_images() = AnswerMessage(input, answer, threshold);
      }
    }
  }

  Serving& serving_;
  Activity& activity_;
  Gate& gate_;
  const Limits& limits_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeScoringService(const Backend& backend) {
  return std::make_unique<ScoringService>(backend);
}

}  // namespace hack
