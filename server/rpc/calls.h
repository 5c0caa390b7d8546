#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/status.h>

#include <functional>
#include <string_view>

#include "server/operations/gate.h"
#include "server/operations/streams.h"

// Between gRPC's view of a call and the operations' view of it.

namespace hack {

// Empty if the call has none.
std::string_view Metadata(const grpc::ServerContext& context, const char* key);

Origin OriginOf(const grpc::ServerContext& context);

// Adds the reply's request id, and any advice to retry, to the call's trailing metadata.
grpc::Status Conclude(grpc::ServerContext& context, const Reply& reply);

// For calls that are not operations: runs `body`, and turns what it throws into the status that fits.
grpc::Status Handle(const std::function<void()>& body);

template <typename Request>
RequestStream<Request> RequestsOf(auto* reader) {
  return [reader](Request& request) { return reader->Read(&request); };
}

template <typename Response>
ResponseStream<Response> ResponsesOf(auto* writer) {
  return [writer](const Response& response) { return writer->Write(response); };
}

}  // namespace hack
