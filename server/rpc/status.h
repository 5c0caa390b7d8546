#pragma once

#include <grpcpp/support/status.h>

#include <functional>

namespace hack {

// Runs a handler's body, and turns what it throws into the status that fits.
grpc::Status Handle(const std::function<void()>& body);

}  // namespace hack
