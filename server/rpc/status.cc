#include "server/rpc/status.h"

#include <spdlog/spdlog.h>

#include "core/errors/error.h"
#include "proto/wire/text.h"
#include "server/access/caller.h"

namespace hack {
namespace {

grpc::StatusCode CodeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalid:
      return grpc::INVALID_ARGUMENT;
    case ErrorCode::kNotFound:
      return grpc::NOT_FOUND;
    case ErrorCode::kConflict:
      return grpc::FAILED_PRECONDITION;
    case ErrorCode::kExhausted:
      return grpc::RESOURCE_EXHAUSTED;
    case ErrorCode::kDenied:
      return grpc::UNAUTHENTICATED;
    case ErrorCode::kCorrupt:
      return grpc::DATA_LOSS;
    case ErrorCode::kStopping:
      return grpc::UNAVAILABLE;
  }
  return grpc::INTERNAL;
}

// A message travels as metadata, which clients refuse past 8 KiB, and it may quote a caller's long text.
std::string Shortened(const std::string& message) {
  constexpr std::size_t kKept = 1000;
  if (message.size() <= 2 * kKept) return message;
  return ToWire(FromWire(message.substr(0, kKept) + "..." + message.substr(message.size() - kKept)));
}

}  // namespace

grpc::Status Handle(const std::function<void()>& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const Forbidden& error) {
    return {grpc::PERMISSION_DENIED, Shortened(error.what())};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) spdlog::error("{}", Printable(error.what()));
    return {CodeOf(error.code()), Shortened(error.what())};
  } catch (const std::exception& error) {
    spdlog::error("a call failed: {}", Printable(error.what()));
    return {grpc::INTERNAL, Shortened(error.what())};
  }
}

}  // namespace hack
