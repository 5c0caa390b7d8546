#include "server/worker/daemon_link.h"

#include <grpcpp/create_channel.h>

#include <algorithm>
#include <thread>

#include "server/inputs/embedding.h"
#include "server/inputs/limits.h"
#include "server/worker/contract.h"
#include "server/worker/heartbeat.h"
#include "server/worker/messages.h"

namespace hack {
namespace {

namespace api = worker::v1;

constexpr std::chrono::milliseconds kReportInterval(200);
constexpr std::chrono::milliseconds kRetryInterval(500);
constexpr std::chrono::seconds kLongestBeat(5);

bool IsLoss(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE || code == grpc::CANCELLED || code == grpc::UNAUTHENTICATED;
}

void Check(const grpc::Status& status) {
  if (IsLoss(status)) throw DaemonLost(status.error_message());
  if (!status.ok()) throw std::runtime_error(status.error_message());
}

// Uploads are checked too, but this one may have come when there was more memory.
std::string WhyTooLarge(std::string_view file, std::uint64_t most_bytes) {
  try {
    if (!IsEmbedding(file))
      RequireDecodable(ReadImageHeader(file, UINT64_MAX), most_bytes,
                       "--memory, or in a cluster --worker-memory");
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kExhausted) return error.what();
  }
  return "";
}

std::shared_ptr<grpc::Channel> Connect(const std::string& address, const std::string& certificate) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (certificate.empty())
    return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  arguments.SetSslTargetNameOverride(kWorkerTlsName);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 5000);
  return grpc::CreateCustomChannel(address, grpc::SslCredentials({.pem_root_certs = certificate}), arguments);
}

}  // namespace

DaemonLink::DaemonLink(const std::string& address, const std::string& certificate, std::string token,
                       std::chrono::duration<double> patience)
    : stub_(api::WorkerService::NewStub(Connect(address, certificate))),
      token_(std::move(token)),
      patience_(patience) {}

grpc::Status DaemonLink::Once(const Attempt& attempt) {
  const Excuse excuse;
  grpc::ClientContext context;
  context.AddMetadata("worker-token", token_);
  context.AddMetadata("worker-task", task_);
  grpc::Status status = attempt(context);
  lost_since_ = IsLoss(status) ? std::optional(lost_since_.value_or(Clock::now())) : std::nullopt;
  return status;
}

grpc::Status DaemonLink::Persist(const Attempt& attempt) {
  for (;; std::this_thread::sleep_for(kRetryInterval)) {
    grpc::Status status = Once(attempt);
    if (!IsPatient()) return status;
  }
}

void DaemonLink::Offer(const Attempt& attempt) {
  const grpc::Status status = Once(attempt);
  if (!IsPatient()) Check(status);
}

template <typename Request, typename Response>
void DaemonLink::Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                                      const Request&),
                        const Request& request, const auto& visit) {
  Check(Once([&](grpc::ClientContext& context) {
    const auto reader = (*stub_.*method)(&context, request);
    for (Response chunk; reader->Read(&chunk);) {
      const Excuse::Lapse lapse;
      visit(chunk);
    }
    return reader->Finish();
  }));
}

api::TakeTaskResponse DaemonLink::TakeTask() {
  api::TakeTaskResponse task;
  Check(Persist([&](grpc::ClientContext& context) {
    const Excuse::Lapse lapse;
    return stub_->TakeTask(&context, {}, &task);
  }));
  task_ = task.key();
  most_decoding_bytes_ = task.most_decoding_bytes();
  task_start_ = Clock::now();
  is_asked_to_give_way_ = false;
  return task;
}

void DaemonLink::BeginWork() {
  const bool has_waited = Clock::now() - task_start_ > std::chrono::seconds(1);
  if (has_waited) Report(0);
  if (is_asked_to_give_way_) throw GaveWay();
  task_start_ = Clock::now();
}

void DaemonLink::Beat() {
  static_cast<void>(Once([&](grpc::ClientContext& context) {
    context.set_deadline(std::chrono::system_clock::now() + kLongestBeat);
    api::BeatResponse response;
    return stub_->Beat(&context, {}, &response);
  }));
}

void DaemonLink::Report(double fraction) {
  if (Clock::now() - last_report_ < kReportInterval) return;
  api::ReportProgressRequest request;
  request.set_fraction(fraction);
  api::ReportProgressResponse response;
  Offer([&](grpc::ClientContext& context) { return stub_->ReportProgress(&context, request, &response); });
  last_report_ = Clock::now();
  is_asked_to_give_way_ = response.give_way();
}

bool DaemonLink::Fail(const std::string& error) {
  api::FailTaskRequest request;
  request.set_error(error);
  api::FailTaskResponse response;
  const grpc::Status status =
      Persist([&](grpc::ClientContext& context) { return stub_->FailTask(&context, request, &response); });
  if (status.error_code() != grpc::NOT_FOUND) Check(status);
  return status.ok();
}

CardStanding DaemonLink::ReviewCard(const std::string& card, const CardNews& news) {
  api::ReviewCardRequest request;
  request.set_card(card);
  request.set_warning(news.warning);
  request.set_detail(news.detail);
  if (news.passed) request.set_use_that_passed(static_cast<std::uint32_t>(*news.passed));
  if (news.faulted) request.set_use_that_faulted(static_cast<std::uint32_t>(*news.faulted));
  api::ReviewCardResponse response;
  Check(
      Persist([&](grpc::ClientContext& context) { return stub_->ReviewCard(&context, request, &response); }));
  return {GpuUseIn(response.use()), response.needs_check()};
}

void DaemonLink::ForEachFile(const std::function<void(const SentFile&)>& visit) {
  Stream(&Stub::ReadFiles, api::ReadFilesRequest(), [&](const api::ReadFilesResponse& chunk) {
    for (const auto& file : chunk.files()) {
      const std::string excess = WhyTooLarge(file.content(), most_decoding_bytes_);
      visit(excess.empty() ? SentFile{file.id(), file.content(), file.failure(), file.is_kept()}
                           : SentFile{file.id(), "", excess});
    }
  });
}

void DaemonLink::ForEachClass(const std::function<void(std::string, SavedClass)>& visit) {
  Stream(&Stub::ReadClasses, api::ReadClassesRequest(), [&](const api::ReadClassesResponse& sent) {
    visit(sent.name(), {sent.weights(),
                        sent.bank(),
                        {sent.mean().begin(), sent.mean().end()},
                        {sent.rivals().begin(), sent.rivals().end()}});
  });
}

Features DaemonLink::ReadFeatures(FeatureShape shape, const RowQuery& query) {
  api::ReadFeaturesRequest request;
  request.set_class_number(query.class_number);
  request.set_limit(query.limit);
  if (query.beyond_norm) request.set_beyond_norm(*query.beyond_norm);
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

std::vector<StoredPicture> DaemonLink::ReadPictures(Features& rows) {
  std::vector<StoredPicture> pictures;
  Stream(&Stub::ReadPictures, api::ReadPicturesRequest(), [&](const api::ReadPicturesResponse& chunk) {
    for (const auto& sent : chunk.pictures()) {
      pictures.push_back(
          {sent.id(), InputHashIn(sent.hash()), sent.longest_side(), UnpackSketch(sent.sketch())});
      rows.Append(pictures.back().hash, BytesOf(sent.row()));
    }
  });
  return pictures;
}

std::vector<std::string> DaemonLink::ReadThumbnails(std::span<const std::int64_t> picture_ids) {
  api::ReadThumbnailsRequest request;
  request.mutable_picture_ids()->Assign(picture_ids.begin(), picture_ids.end());
  std::vector<std::string> thumbnails;
  Stream(&Stub::ReadThumbnails, request, [&](const api::ReadThumbnailsResponse& chunk) {
    thumbnails.insert(thumbnails.end(), chunk.thumbnails().begin(), chunk.thumbnails().end());
  });
  return thumbnails;
}

Leaders DaemonLink::ReadLeaders() {
  Leaders leaders;
  Stream(&Stub::ReadLeaders, api::ReadLeadersRequest(), [&](const api::ReadLeadersResponse& chunk) {
    for (const api::CopyLink& link : chunk.links())
      leaders.emplace(InputHashIn(link.copy()), InputHashIn(link.leader()));
  });
  return leaders;
}

std::string DaemonLink::ReadBackbone() {
  std::string weights;
  Stream(&Stub::ReadBackbone, api::ReadBackboneRequest(),
         [&](const api::ReadBackboneResponse& chunk) { weights += chunk.part(); });
  return weights;
}

std::vector<ClassInPlay> DaemonLink::ListClasses() {
  std::vector<ClassInPlay> classes;
  Stream(&Stub::ListClasses, api::ListClassesRequest(), [&](const api::ListClassesResponse& sent) {
    classes.push_back({{sent.number(), sent.name(), sent.distinct_count()}, sent.is_wanted()});
  });
  return classes;
}

std::string DaemonLink::ReadOpinion() {
  std::string opinion;
  Stream(&Stub::ReadOpinion, api::ReadOpinionRequest(),
         [&](const api::ReadOpinionResponse& chunk) { opinion += chunk.part(); });
  return opinion;
}

std::string DaemonLink::ReadBank(std::size_t class_number) {
  api::ReadBankRequest request;
  request.set_class_number(class_number);
  std::string bank;
  Stream(&Stub::ReadBank, request, [&](const api::ReadBankResponse& chunk) { bank += chunk.part(); });
  return bank;
}

std::string DaemonLink::ReadPatchBank() {
  std::string bank;
  Stream(&Stub::ReadPatchBank, api::ReadPatchBankRequest(),
         [&](const api::ReadPatchBankResponse& chunk) { bank += chunk.part(); });
  return bank;
}

std::vector<Regions> DaemonLink::ReadRegions() {
  std::vector<Regions> regions;
  Stream(&Stub::ReadRegions, api::ReadRegionsRequest(), [&](const api::ReadRegionsResponse& chunk) {
    for (int i = 0; i < std::min(chunk.oddest_size(), chunk.usual_size()); ++i)
      regions.push_back({chunk.oddest(i), chunk.usual(i)});
  });
  return regions;
}

Packing DaemonLink::ReadParticles(std::size_t count) {
  api::ReadParticlesRequest request;
  request.set_count(count);
  Packing particles;
  Stream(&Stub::ReadParticles, request, [&](const api::ReadParticlesResponse& chunk) {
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
  Offer([&](grpc::ClientContext& context) {
    api::SaveCheckpointResponse response;
    const auto writer = stub_->SaveCheckpoint(&context, &response);
    api::SaveCheckpointRequest chunk;
    for (std::size_t begin = 0; begin < checkpoint.size(); begin += kPartBytes) {
      chunk.set_part(checkpoint.substr(begin, kPartBytes));
      chunk.set_is_last(begin + kPartBytes >= checkpoint.size());
      writer->Write(chunk);
    }
    writer->WritesDone();
    return writer->Finish();
  });
}

void DaemonLink::Finish(const TaskOutcome& outcome) {
  Check(Persist([&](grpc::ClientContext& context) {
    api::FinishTaskResponse response;
    const auto writer = stub_->FinishTask(&context, &response);
    SendOutcome(outcome, [&](const api::FinishTaskRequest& part) { writer->Write(part); });
    writer->WritesDone();
    return writer->Finish();
  }));
}

}  // namespace hack
