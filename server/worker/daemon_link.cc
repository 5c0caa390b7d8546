#include "server/worker/daemon_link.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <stdexcept>

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::chrono::milliseconds kReportInterval(200);
constexpr int kNumbersAtOnce = 3 << 15;

void Check(const grpc::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.error_message());
}

std::shared_ptr<grpc::Channel> Connect(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

DaemonLink::DaemonLink(const std::string& address, std::string token)
    : stub_(api::WorkerService::NewStub(Connect(address))), token_(std::move(token)) {}

std::unique_ptr<grpc::ClientContext> DaemonLink::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->AddMetadata("worker-token", token_);
  return context;
}

template <typename Request, typename Response>
Response DaemonLink::Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                          const Request& request) {
  Response response;
  Check((*stub_.*method)(NewContext().get(), request, &response));
  return response;
}

template <typename Request, typename Response>
void DaemonLink::Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                                      const Request&),
                        const Request& request, const auto& visit) {
  const auto context = NewContext();
  const auto reader = (*stub_.*method)(context.get(), request);
  for (Response chunk; reader->Read(&chunk);) visit(chunk);
  Check(reader->Finish());
}

api::TakeTaskResponse DaemonLink::TakeTask() { return Call(&Stub::TakeTask, api::TakeTaskRequest()); }

void DaemonLink::Report(double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_report_ < kReportInterval) return;
  last_report_ = now;
  api::ReportProgressRequest request;
  request.set_fraction(fraction);
  Call(&Stub::ReportProgress, request);
}

void DaemonLink::Fail(const std::string& error) {
  api::FailTaskRequest request;
  request.set_error(error);
  Call(&Stub::FailTask, request);
}

void DaemonLink::ForEachFile(const std::function<void(const api::ReadFilesResponse::File&)>& visit) {
  Stream(&Stub::ReadFiles, api::ReadFilesRequest(), [&](const api::ReadFilesResponse& chunk) {
    for (const auto& file : chunk.files()) visit(file);
  });
}

void DaemonLink::ForEachClass(const std::function<void(SavedClass)>& visit) {
  Stream(&Stub::ReadClasses, api::ReadClassesRequest(), [&](const api::ReadClassesResponse& sent) {
    visit({sent.weights(),
           sent.bank(),
           {sent.mean().begin(), sent.mean().end()},
           {sent.rivals().begin(), sent.rivals().end()}});
  });
}

Features DaemonLink::ReadFeatures(FeatureShape shape, std::int64_t class_number, std::size_t limit) {
  api::ReadFeaturesRequest request;
  request.set_class_number(class_number);
  request.set_limit(static_cast<std::int64_t>(limit));
  return ReadRows(shape, request);
}

Features DaemonLink::ReadSpoiled(FeatureShape shape) {
  api::ReadFeaturesRequest request;
  request.set_spoiled(true);
  return ReadRows(shape, request);
}

Features DaemonLink::ReadRows(FeatureShape shape, const api::ReadFeaturesRequest& request) {
  Features features(shape);
  Stream(&Stub::ReadFeatures, request, [&](const api::ReadFeaturesResponse& chunk) {
    features.AppendPacked(BytesOf(chunk.hashes()), BytesOf(chunk.rows()));
  });
  return features;
}

std::string DaemonLink::ReadBackbone() {
  std::string weights;
  Stream(&Stub::ReadBackbone, api::ReadBackboneRequest(),
         [&](const api::ReadBackboneResponse& chunk) { weights += chunk.part(); });
  return weights;
}

Packing DaemonLink::ReadParticles() {
  Packing particles;
  Stream(&Stub::ReadParticles, api::ReadParticlesRequest(), [&](const api::ReadParticlesResponse& chunk) {
    for (int i = 0; i + 1 < chunk.coordinates_size(); i += 2)
      particles.push_back({chunk.coordinates(i), chunk.coordinates(i + 1)});
  });
  return particles;
}

std::string DaemonLink::ReadCheckpoint() {
  std::string checkpoint;
  Stream(&Stub::ReadCheckpoint, api::ReadCheckpointRequest(),
         [&](const api::ReadCheckpointResponse& chunk) { checkpoint += chunk.part(); });
  return checkpoint;
}

void DaemonLink::SaveCheckpoint(std::string_view checkpoint) {
  constexpr std::size_t kPartBytes = 1 << 20;
  const auto context = NewContext();
  api::SaveCheckpointResponse response;
  const auto writer = stub_->SaveCheckpoint(context.get(), &response);
  api::SaveCheckpointRequest chunk;
  for (std::size_t begin = 0; begin < checkpoint.size(); begin += kPartBytes) {
    chunk.set_part(checkpoint.substr(begin, kPartBytes));
    chunk.set_is_last(begin + kPartBytes >= checkpoint.size());
    writer->Write(chunk);
  }
  writer->WritesDone();
  Check(writer->Finish());
}

void DaemonLink::Finish(const api::FinishSurveyRequest& survey) { Call(&Stub::FinishSurvey, survey); }

void DaemonLink::Finish(const api::FinishFeaturesRequest& features) { Call(&Stub::FinishFeatures, features); }

// The placements come last, so a stream that is cut short lacks some and is refused.
void DaemonLink::Finish(const FittedClass& fitted) {
  const auto context = NewContext();
  api::FinishFitResponse response;
  const auto writer = stub_->FinishFit(context.get(), &response);
  api::FinishFitRequest chunk;
  chunk.set_weights(fitted.weights);
  if (fitted.outlier_threshold) chunk.set_threshold(*fitted.outlier_threshold);
  for (const Placement& placed : fitted.placements) {
    for (const double number : {placed.point.x, placed.point.y, placed.norm}) chunk.add_placements(number);
    if (chunk.placements_size() >= kNumbersAtOnce) writer->Write(std::exchange(chunk, {}));
  }
  writer->Write(chunk);
  writer->WritesDone();
  Check(writer->Finish());
}

void DaemonLink::Finish(const Features& reviewed, std::span<const Verdict> verdicts) {
  const auto context = NewContext();
  api::FinishReviewResponse response;
  const auto writer = stub_->FinishReview(context.get(), &response);
  api::FinishReviewRequest chunk;
  for (std::size_t row = 0; row < verdicts.size(); ++row) {
    const std::optional<Suggestion>& suggestion = verdicts[row].suggestion;
    if (!suggestion) continue;
    api::FinishReviewRequest::Suggestion& sent = *chunk.add_suggestions();
    sent.set_input_hash(reviewed.hash(row).data(), sizeof(InputHash));
    sent.set_class_number(static_cast<std::int64_t>(suggestion->class_index));
    sent.set_margin(suggestion->margin);
    if (chunk.suggestions_size() >= kNumbersAtOnce) writer->Write(std::exchange(chunk, {}));
  }
  chunk.set_is_last(true);
  writer->Write(chunk);
  writer->WritesDone();
  Check(writer->Finish());
}

}  // namespace hack
