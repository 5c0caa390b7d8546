#pragma once

#include <grpcpp/channel.h>

#include <memory>
#include <string>

namespace hack {

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address);

}  // namespace hack
