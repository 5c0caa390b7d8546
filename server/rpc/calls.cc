#include "server/rpc/calls.h"

namespace hack {
namespace {

grpc::Status StatusOf(const Reply& reply) {
  return {static_cast<grpc::StatusCode>(reply.code), reply.message};
}

}  // namespace

std::string_view Metadata(const grpc::ServerContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  return found == context.client_metadata().end()
             ? ""
             : std::string_view(found->second.data(), found->second.size());
}

Origin OriginOf(const grpc::ServerContext& context) {
  return {.authorization = Metadata(context, "authorization"),
          .request_id = Metadata(context, "x-request-id"),
          .peer = [&context] { return context.peer(); },
          .has_gone = [&context] { return context.IsCancelled(); },
          .cut_off = [&context] { context.TryCancel(); }};
}

grpc::Status Conclude(grpc::ServerContext& context, const Reply& reply) {
  context.AddTrailingMetadata("x-request-id", reply.request_id);
  if (reply.is_worth_retrying) context.AddTrailingMetadata("grpc-retry-pushback-ms", "200");
  return StatusOf(reply);
}

grpc::Status Handle(const std::function<void()>& body) { return StatusOf(Attempt(body)); }

}  // namespace hack
