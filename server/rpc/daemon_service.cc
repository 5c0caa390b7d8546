#include <spdlog/spdlog.h>

#include "hack/v1/daemon_service.grpc.pb.h"
#include "server/rpc/parts.h"
#include "server/rpc/responses.h"
#include "server/rpc/services.h"

namespace hack {
namespace {

v1::Limits LimitsMessage(const Limits& limits) {
  v1::Limits message;
  message.set_max_file_bytes(limits.file_bytes);
  message.set_max_pixels(limits.pixels);
  message.set_max_images(limits.images);
  message.set_max_classes(limits.classes);
  message.set_max_path_bytes(limits.path_bytes);
  message.set_max_name_bytes(limits.name_bytes);
  message.set_max_embedding_width(limits.embedding_width);
  return message;
}

v1::Caller CallerMessage(const Caller& caller) {
  v1::Caller message;
  message.set_name(caller.name);
  message.set_role(NameOf(caller.role));
  message.mutable_projects()->Assign(caller.projects.begin(), caller.projects.end());
  return message;
}

class DaemonService final : public v1::DaemonService::Service {
 public:
  explicit DaemonService(const Backend& backend) : backend_(backend), gate_(backend.gate) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* request,
                         v1::GetStatusResponse* response) override {
    return gate_.Serve(context, request, Role::kScore, [&](Call& call) {
      response->set_version(HACK_VERSION);
      *response->mutable_start_time() = TimestampOf(started_);
      response->set_device(backend_.capacity.device().Name());
      response->set_cores(backend_.capacity.resources.cores);
      response->set_memory_bytes(static_cast<std::int64_t>(backend_.capacity.resources.memory));
      response->set_queued_jobs(CountJobs(call.caller(), JobState::kQueued));
      response->set_running_jobs(CountJobs(call.caller(), JobState::kRunning));
      *response->mutable_limits() = LimitsMessage(backend_.limits);
      if (!call.caller().name.empty()) *response->mutable_caller() = CallerMessage(call.caller());
    });
  }

  grpc::Status Backup(grpc::ServerContext* context, const v1::BackupRequest* request,
                      grpc::ServerWriter<v1::BackupResponse>* writer) override {
    return gate_.Serve(context, request, Role::kAdmin, [&](Call& call) {
      backend_.store.upkeep().Backup([&](const std::string& path, std::string_view part) {
        call.Check();
        v1::BackupResponse response;
        response.set_path(path);
        response.set_part(part);
        Send(*writer, response);
      });
      spdlog::info("sent a backup");
    });
  }

 private:
  std::int64_t CountJobs(const Caller& caller, JobState state) {
    std::int64_t total = 0;
    for (const auto& [project, count] : backend_.store.jobs().Count(state))
      total += caller.Has(project) ? count : 0;
    return total;
  }

  Backend backend_;
  Gate& gate_;
  Milliseconds started_ = Now();
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDaemonService(const Backend& backend) {
  return std::make_unique<DaemonService>(backend);
}

}  // namespace hack
