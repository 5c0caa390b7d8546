#pragma once

#include <grpcpp/support/sync_stream.h>

#include <functional>
#include <string_view>

#include "core/errors/error.h"

namespace hack {

// Throws if the caller has gone, which ends the work for it.
template <typename Response>
void Send(grpc::ServerWriter<Response>& writer, const Response& response) {
  if (!writer.Write(response)) throw Error(ErrorCode::kStopping, "the call was cancelled");
}

// A sink that sends a file's bytes as the `part` of as many responses as it takes.
template <typename Response>
std::function<void(std::string_view)> InParts(grpc::ServerWriter<Response>& writer) {
  return [&writer](std::string_view bytes) {
    constexpr std::size_t kPartBytes = 1 << 20;
    Response response;
    for (std::size_t begin = 0; begin < bytes.size(); begin += kPartBytes) {
      response.set_part(bytes.substr(begin, kPartBytes));
      Send(writer, response);
    }
  };
}

}  // namespace hack
