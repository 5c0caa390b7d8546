#include <google/protobuf/descriptor.h>

#include <optional>
#include <utility>

#include "grpc/health/v1/health.grpc.pb.h"
#include "server/rpc/services.h"

namespace hack {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// Scoring outlives a fault of the GPU, so only a probe that asks for this name sees one.
constexpr std::string_view kGpuHealth = "gpu";

// An open Watch is a call in flight, which is how a client keeps an on-demand daemon from leaving.
class HealthService final : public grpc::health::v1::Health::Service {
 public:
  explicit HealthService(const Backend& backend) : activity_(backend.activity), serving_(backend.serving) {}

  grpc::Status Check(grpc::ServerContext*, const HealthCheckRequest* request,
                     HealthCheckResponse* response) override {
    *response = HealthOf(request->service());
    if (response->status() == HealthCheckResponse::SERVICE_UNKNOWN)
      return {grpc::NOT_FOUND, "unknown service"};
    return grpc::Status::OK;
  }

  grpc::Status Watch(grpc::ServerContext* context, const HealthCheckRequest* request,
                     grpc::ServerWriter<HealthCheckResponse>* writer) override {
    std::optional<HealthCheckResponse::ServingStatus> told;
    const auto tell_any_change = [&] {
      const HealthCheckResponse health = HealthOf(request->service());
      if (std::exchange(told, health.status()) != health.status()) writer->Write(health);
    };
    for (tell_any_change(); activity_.Pause(std::chrono::milliseconds(200)); tell_any_change()) {
      if (context->IsCancelled()) return grpc::Status::CANCELLED;
    }
    writer->Write(HealthOf(request->service()));
    return {grpc::UNAVAILABLE, "the daemon is stopping"};
  }

 private:
  HealthCheckResponse HealthOf(const std::string& service) const {
    const bool known =
        service.empty() || service == kGpuHealth ||
        (service.starts_with("hack.v1.") &&
         google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service) != nullptr);
    const bool is_down = activity_.stopping() || (service == kGpuHealth && !serving_.GpuFault().empty());
    const auto status = is_down ? HealthCheckResponse::NOT_SERVING : HealthCheckResponse::SERVING;
    HealthCheckResponse response;
    response.set_status(known ? status : HealthCheckResponse::SERVICE_UNKNOWN);
    return response;
  }

  Activity& activity_;
  const Serving& serving_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHealthService(const Backend& backend) {
  return std::make_unique<HealthService>(backend);
}

}  // namespace hack
