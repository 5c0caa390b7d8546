#include "hack/v1/daemon_service.grpc.pb.h"
#include "server/rpc/responses.h"
#include "server/rpc/services.h"
#include "server/rpc/status.h"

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

class DaemonService final : public v1::DaemonService::Service {
 public:
  explicit DaemonService(const Backend& backend) : backend_(backend) {}

  grpc::Status GetStatus(grpc::ServerContext*, const v1::GetStatusRequest*,
                         v1::GetStatusResponse* response) override {
    return Handle([&] {
      response->set_version(HACK_VERSION);
      *response->mutable_start_time() = TimestampOf(started_);
      response->set_device(backend_.capacity.device().Name());
      response->set_cores(backend_.capacity.allowance.cores);
      response->set_memory_bytes(static_cast<std::int64_t>(backend_.capacity.allowance.memory));
      response->set_queued_jobs(backend_.store.jobs().Count(JobState::kQueued));
      response->set_running_jobs(backend_.store.jobs().Count(JobState::kRunning));
      *response->mutable_limits() = LimitsMessage(backend_.limits);
    });
  }

 private:
  Backend backend_;
  Milliseconds started_ = Now();
};

}  // namespace

std::unique_ptr<grpc::Service> MakeDaemonService(const Backend& backend) {
  return std::make_unique<DaemonService>(backend);
}

}  // namespace hack
