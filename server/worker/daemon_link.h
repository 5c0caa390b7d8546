#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "core/scoring/scorer.h"
#include "core/training/fit.h"
#include "hack/worker/v1/worker_service.grpc.pb.h"

namespace hack {

// A worker's calls to its daemon. A failed one throws std::runtime_error.
class DaemonLink {
 public:
  DaemonLink(const std::string& address, std::string token);

  worker::v1::TakeTaskResponse TakeTask();
  // Sends a few reports a second, and drops the rest.
  void Report(double fraction);
  void Fail(const std::string& error);

  void ForEachFile(const std::function<void(const worker::v1::ReadFilesResponse::File&)>& visit);
  void ForEachClass(const std::function<void(SavedClass)>& visit);
  Features ReadFeatures(FeatureShape shape, std::int64_t class_number, std::size_t limit);  // 0 for all
  Features ReadSpoiled(FeatureShape shape);
  std::string ReadBackbone();
  Packing ReadParticles();
  std::string ReadCheckpoint();  // empty for none
  void SaveCheckpoint(std::string_view checkpoint);

  void Finish(const worker::v1::FinishSurveyRequest& survey);
  void Finish(const worker::v1::FinishFeaturesRequest& features);
  void Finish(const FittedClass& fitted);
  void Finish(const Features& reviewed, std::span<const Verdict> verdicts);

 private:
  using Stub = worker::v1::WorkerService::Stub;

  std::unique_ptr<grpc::ClientContext> NewContext() const;
  Features ReadRows(FeatureShape shape, const worker::v1::ReadFeaturesRequest& request);

  template <typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request);

  template <typename Request, typename Response>
  void Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
              const Request& request, const auto& visit);

  std::unique_ptr<Stub> stub_;
  std::string token_;
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace hack
