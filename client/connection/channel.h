#pragma once

#include <grpcpp/channel.h>

#include <memory>
#include <string>

#include "client/connection/route.h"

namespace hack {

// These throw Failure for a file that cannot be used.
std::shared_ptr<grpc::Channel> OpenChannel(const Route& route);
std::string TokenOf(const Route& route);  // empty for none

}  // namespace hack
