#include "server/http/json.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/json/json.h>

#include <nlohmann/json.hpp>

#include "core/errors/error.h"

namespace hack::http {
namespace {

int HttpStatusOf(const Reply& reply) {
  switch (reply.code) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kFailedPrecondition:
      return 409;
    case absl::StatusCode::kResourceExhausted:  // clients retry a 429 by themselves
      return reply.is_worth_retrying ? 429 : 413;
    case absl::StatusCode::kCancelled:
      return 499;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace

std::string JsonOf(const google::protobuf::Message& message) {
  std::string text;
  const absl::Status status = google::protobuf::json::MessageToJsonString(message, &text);
  if (!status.ok()) throw std::runtime_error("the answer has no form in JSON: " + status.ToString());
  text += '\n';
  return text;
}

void ParseJson(std::string_view text, google::protobuf::Message& message) {
  const absl::Status status = google::protobuf::json::JsonStringToMessage(
      text, &message, {.allow_legacy_nonconformant_behavior = false});
  if (status.ok()) return;
  std::string cause(status.message());
  absl::RemoveExtraAsciiWhitespace(&cause);  // protobuf adds some at random
  throw Error(ErrorCode::kInvalid, "the body cannot be read: " + cause);
}

Response ErrorResponse(const Reply& reply, int status) {
  if (status == 0) status = HttpStatusOf(reply);
  const nlohmann::ordered_json body{
      {"error",
       {{"code", status}, {"status", absl::StatusCodeToString(reply.code)}, {"message", reply.message}}}};
  Response response{status, kJsonType,
                    body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n'};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (reply.is_worth_retrying) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace hack::http
