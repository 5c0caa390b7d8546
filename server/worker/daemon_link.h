#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "core/scoring/scorer.h"
#include "core/training/fit.h"
#include "hack/worker/v1/worker_service.grpc.pb.h"

namespace hack {

// It cannot be reached, or does not know this worker, as just after a restart.
class DaemonLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A worker's calls to its daemon. A failed one throws std::runtime_error. While the daemon is lost, reading
// throws DaemonLost at once. The other calls do so only after `patience`: until then reports and checkpoints
// are dropped, and the rest are tried again.
class DaemonLink {
 public:
  // With a certificate it speaks TLS, and trusts that one alone.
  DaemonLink(const std::string& address, const std::string& certificate, std::string token,
             std::chrono::duration<double> patience);

  worker::v1::TakeTaskResponse TakeTask();
  // Sends a few reports a second, and drops the rest.
  void Report(double fraction);
  // Returns false if the task is no longer this worker's, so that its failure means nothing.
  bool Fail(const std::string& error);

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

  using Clock = std::chrono::steady_clock;
  using Attempt = std::function<grpc::Status(grpc::ClientContext&)>;

  grpc::Status Once(const Attempt& attempt);
  grpc::Status Persist(const Attempt& attempt);
  void Offer(const Attempt& attempt);
  bool IsPatient() const { return lost_since_ && Clock::now() - *lost_since_ < patience_; }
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
  std::string task_;  // the key of the one that it holds
  std::chrono::duration<double> patience_;
  std::optional<Clock::time_point> lost_since_;
  Clock::time_point last_report_;
};

}  // namespace hack
