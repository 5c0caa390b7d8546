#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "core/scoring/scorer.h"
#include "hack/worker/v1/worker_service.grpc.pb.h"
#include "server/jobs/card_records.h"
#include "server/jobs/task.h"
#include "server/store/copy_store.h"
#include "server/store/screening_store.h"

namespace hack {

// It cannot be reached, or does not know this worker, as just after a restart.
class DaemonLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Unwinds a task that gives way, and has nothing left to save.
class GaveWay : public std::exception {};

struct SentFile {
  std::int64_t id = 0;
  std::string_view content;
  std::string_view failure;  // set in place of the content
  bool is_kept = false;      // as in StoredFile
};

// Some of a class's distinct inputs, in hash order.
struct RowQuery {
  std::size_t class_number = 0;
  std::size_t limit = SIZE_MAX;
  std::optional<double> beyond_norm;  // of a trained class, only those farther out or with a suggested class
};

// What a worker has found out about its GPU.
struct CardNews {
  // Lines for the job's log.
  std::string warning;
  std::string detail;
  std::optional<GpuUse> passed;
  std::optional<GpuUse> faulted;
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
  // Once the task has its turn on the device. Throws GaveWay if it was asked to while it waited for that.
  void BeginWork();
  std::chrono::steady_clock::time_point task_start() const { return task_start_; }
  void Beat();  // never throws
  // Sends a few reports a second, and drops the rest.
  void Report(double fraction);
  bool is_asked_to_give_way() const { return is_asked_to_give_way_; }  // by the answer to the last one
  // Returns false if the task is no longer this worker's, so that its failure means nothing.
  bool Fail(const std::string& error);
  CardStanding ReviewCard(const std::string& card, const CardNews& news = {});

  // A picture that is too large for this worker's memory comes as a failure.
  void ForEachFile(const std::function<void(const SentFile&)>& visit);
  void ForEachClass(const std::function<void(std::string name, SavedClass)>& visit);
  Features ReadFeatures(FeatureShape shape, const RowQuery& query);
  Features ReadSpoiled(FeatureShape shape);
  // Appends each picture's features to `rows`.
  std::vector<StoredPicture> ReadPictures(Features& rows);
  std::vector<std::string> ReadThumbnails(std::span<const std::int64_t> picture_ids);
  Leaders ReadLeaders();
  std::string ReadBackbone();
  std::vector<ClassInPlay> ListClasses();  // without their rivals
  std::string ReadOpinion();               // empty for none
  std::string ReadBank(std::size_t class_number);
  // These two are about the task's own class.
  std::string ReadPatchBank();
  std::vector<Regions> ReadRegions();
  Packing ReadParticles(std::size_t count);
  std::string ReadCheckpoint();  // empty for none
  void SaveCheckpoint(std::string_view checkpoint);

  void Finish(const TaskOutcome& outcome);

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
  void Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                            const Request&),
              const Request& request, const auto& visit);

  std::unique_ptr<Stub> stub_;
  std::string token_;
  std::string task_;  // the key of the one that it holds
  std::chrono::duration<double> patience_;
  std::optional<Clock::time_point> lost_since_;
  std::uint64_t most_decoding_bytes_ = 0;
  Clock::time_point task_start_;
  Clock::time_point last_report_;
  bool is_asked_to_give_way_ = false;
};

}  // namespace hack
