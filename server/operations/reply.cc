#include "server/operations/reply.h"

#include <spdlog/spdlog.h>

#include "core/errors/error.h"
#include "proto/wire/text.h"
#include "server/access/caller.h"
#include "server/serving/busy.h"

namespace hack {
namespace {

absl::StatusCode StatusCodeOf(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalid:
      return absl::StatusCode::kInvalidArgument;
    case ErrorCode::kNotFound:
      return absl::StatusCode::kNotFound;
    case ErrorCode::kConflict:
      return absl::StatusCode::kFailedPrecondition;
    case ErrorCode::kExhausted:
      return absl::StatusCode::kResourceExhausted;
    case ErrorCode::kDenied:
      return absl::StatusCode::kUnauthenticated;
    case ErrorCode::kCorrupt:
      return absl::StatusCode::kDataLoss;
    case ErrorCode::kStopping:
      return absl::StatusCode::kUnavailable;
  }
  return absl::StatusCode::kInternal;
}

// A message travels as metadata, which clients refuse past 8 KiB, and it may quote a caller's long text.
std::string Shortened(const std::string& message) {
  constexpr std::size_t kKept = 1000;
  if (message.size() <= 2 * kKept) return message;
  return ToWire(FromWire(message.substr(0, kKept) + "..." + message.substr(message.size() - kKept)));
}

}  // namespace

Reply Attempt(const std::function<void()>& body) {
  try {
    body();
    return {};
  } catch (const Forbidden& error) {
    return {absl::StatusCode::kPermissionDenied, Shortened(error.what())};
  } catch (const Busy& error) {
    return {StatusCodeOf(error.code()), Shortened(error.what()), /*is_worth_retrying=*/true};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCorrupt) spdlog::error("{}", Printable(error.what()));
    return {StatusCodeOf(error.code()), Shortened(error.what())};
  } catch (const std::exception& error) {
    spdlog::error("a call failed: {}", Printable(error.what()));
    return {absl::StatusCode::kInternal, Shortened(error.what())};
  }
}

}  // namespace hack
