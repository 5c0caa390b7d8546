#pragma once

#include <memory>
#include <vector>

#include "server/operations/backend.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace hack {

// The services of hack.v1.
std::vector<std::unique_ptr<grpc::Service>> MakeApiServices(const Backend& backend);
std::unique_ptr<grpc::Service> MakeHealthService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend);

}  // namespace hack
