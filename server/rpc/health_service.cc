#include <google/protobuf/descriptor.h>

#include "grpc/health/v1/health.grpc.pb.h"
#include "server/rpc/services.h"

namespace hack {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// An open Watch is a call in flight, which is how a client keeps an on-demand daemon from leaving.
class HealthService final : public grpc::health::v1::Health::Service {
 public:
  explicit HealthService(Activity& activity) : activity_(activity) {}

  grpc::Status Check(grpc::ServerContext*, const HealthCheckRequest* request,
                     HealthCheckResponse* response) override {
    *response = HealthOf(request->service());
    if (response->status() == HealthCheckResponse::SERVICE_UNKNOWN)
      return {grpc::NOT_FOUND, "unknown service"};
    return grpc::Status::OK;
  }

  grpc::Status Watch(grpc::ServerContext* context, const HealthCheckRequest* request,
                     grpc::ServerWriter<HealthCheckResponse>* writer) override {
    writer->Write(HealthOf(request->service()));
    while (activity_.Pause(std::chrono::milliseconds(200))) {
      if (context->IsCancelled()) return grpc::Status::CANCELLED;
    }
    writer->Write(HealthOf(request->service()));
    return {grpc::UNAVAILABLE, "the daemon is stopping"};
  }

 private:
  HealthCheckResponse HealthOf(const std::string& service) const {
    const bool known =
        service.empty() ||
        (service.starts_with("hack.v1.") &&
         google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service) != nullptr);
    const auto status =
        activity_.stopping() ? HealthCheckResponse::NOT_SERVING : HealthCheckResponse::SERVING;
    HealthCheckResponse response;
    response.set_status(known ? status : HealthCheckResponse::SERVICE_UNKNOWN);
    return response;
  }

  Activity& activity_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHealthService(const Backend& backend) {
  return std::make_unique<HealthService>(backend.activity);
}

}  // namespace hack
