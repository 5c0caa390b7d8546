#include "server/http/calls.h"

#include <atomic>

#include "server/http/binding.h"
#include "server/http/json.h"
#include "server/http/relay.h"
#include "server/operations/backend.h"

namespace hack::http {
namespace {

constexpr std::int64_t kBodySlack = 16 << 20;      // beside one file of the largest size, as over gRPC
constexpr std::int64_t kMostJsonBytes = 64 << 20;  // of a request that holds no images
constexpr std::int64_t kMostModelBytes = std::int64_t{1} << 50;  // the project's quota is what limits it
constexpr std::size_t kPartBytes = 1 << 20;

// One call. It lasts until its response has been sent, and counts as in flight for that long.
class Exchange {
 public:
  Exchange(const Backend& backend, const Route& route, const Request& request)
      : backend_(backend),
        route_(route),
        request_id_(RequestIdOf({.request_id = request.header("X-Request-Id")})),
        origin_{.request_id = request_id_,
                .peer = [peer = request.peer] { return peer; },
                .has_gone = [this, has_gone = request.has_gone] { return is_abandoned_ || has_gone(); },
                .cut_off = request.cut_off},
        message_(route.operation.request->New()) {
    backend_.activity.CallBegan();
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  ~Exchange() {
    is_abandoned_ = true;
    responses_.reset();
    backend_.activity.CallEnded();
  }

  const std::string& request_id() const { return request_id_; }

  Response Answer(const Request& request, const std::function<std::string()>& authorize) {
    if (const Reply reply = Receive(request, authorize); reply.code != absl::StatusCode::kOk)
      return ErrorResponse(reply);
    if (route_.operation.has_many_responses) return Stream();
    Response response{.content_type = kJsonType};
    const Responses keep = [&](const Message& message) {
      response.body = JsonOf(message);
      return true;
    };
    const Reply reply = route_.body == Body::kFile ? CallWithFile(request, keep) : CallOnce(keep);
    if (reply.code != absl::StatusCode::kOk) return ErrorResponse(reply);
    return response;
  }

 private:
  Reply Receive(const Request& request, const std::function<std::string()>& authorize) {
    const Reply authorized = Attempt([&] { authorization_ = authorize(); });
    origin_.authorization = authorization_;
    Reply reply = backend_.gate.Receive(origin_, message_->GetDescriptor()->name(), [&] {
      if (authorized.code != absl::StatusCode::kOk) throw Error(ErrorCode::kDenied, authorized.message);
      if (backend_.activity.stopping()) throw Error(ErrorCode::kStopping, "the daemon is stopping");
      Bind(route_, request, ReceiveBody(request), *message_);
    });
    // The gate's own advice is for hackctl.
    if (reply.code == absl::StatusCode::kUnauthenticated && authorization_.empty()) {
      reply.message = authorized.code != absl::StatusCode::kOk
                          ? authorized.message
                          : "this daemon needs a token; send the header 'Authorization: Bearer TOKEN'";
    }
    return reply;
  }

  std::vector<Part> ReceiveBody(const Request& request) const {
    std::vector<Part> parts;
    // To pass over a field of a deletion could be to delete something else.
    const std::string length = request.header("Content-Length");
    if (route_.method == "DELETE" &&
        ((!length.empty() && length != "0") || !request.header("Transfer-Encoding").empty()))
      throw Error(ErrorCode::kInvalid, "a DELETE has no body; put its fields in the query");
    if (route_.method != "POST" || route_.body == Body::kFile) return parts;
    const std::int64_t in_base64 = backend_.limits.file_bytes / 3 * 4;
    backend_.activity.Resting([&] {
      parts = route_.body == Body::kImages
                  ? ReceiveParts(request, in_base64 + kBodySlack, ", which follows hackd --max-file-size")
                  : ReceiveParts(request, kMostJsonBytes, "");
      return true;
    });
    return parts;
  }

  // Hands the request over, and returns false if that has been done.
  bool TakeRequest(Message& request) {
    if (!message_) return false;
    request.GetReflection()->Swap(&request, message_.get());
    message_.reset();
    return true;
  }

  Reply CallOnce(const Responses& responses) {
    return route_.operation.call(
        backend_, origin_, [this](Message& request) { return TakeRequest(request); }, responses);
  }

  // The body is received only as the operation asks for it, and so after the gate has let the call in.
  Reply CallWithFile(const Request& request, const Responses& responses) {
    bool is_whole = false;
    std::optional<Relay> body;
    const auto receive = [&](const Sink& sink) {
      Attempt([&] { is_whole = request.receive(kMostModelBytes, [](const FormPart&) {}, sink); });
    };
    const auto next = [&](Message& message) {
      if (TakeRequest(message)) return true;
      if (!body) body.emplace(receive);
      std::string part;
      while (part.size() < kPartBytes) {
        const std::optional<std::string> piece = body->Next();
        if (!piece && !is_whole) throw Error(ErrorCode::kInvalid, "the body is malformed, or cut short");
        if (!piece) break;
        part += *piece;
      }
      message.GetReflection()->SetString(&message, message.GetDescriptor()->FindFieldByName("part"), part);
      return !part.empty();
    };
    return route_.operation.call(backend_, origin_, next, responses);
  }

  // The status waits for the first response, so that a call which fails at once has the right one.
  Response Stream() {
    const auto* const file = route_.FileField();
    responses_.emplace([this, file](const Sink& sink) {
      reply_ = CallOnce([&](const Message& response) {
        return sink(file != nullptr ? response.GetReflection()->GetString(response, file) : JsonOf(response));
      });
    });
    std::optional<std::string> first = responses_->Next();
    if (!first && reply_.code != absl::StatusCode::kOk) return ErrorResponse(reply_);
    Response response{.content_type = file != nullptr ? "application/octet-stream" : kJsonLinesType};
    response.headers.emplace_back("X-Accel-Buffering", "no");  // or nginx would hold the lines back
    response.stream = [this, file, piece = std::move(first)](const Sink& sink) mutable {
      for (; piece; piece = responses_->Next()) {
        if (!sink(*piece)) return false;
      }
      if (reply_.code == absl::StatusCode::kOk) return true;
      if (file == nullptr) sink(ErrorResponse(reply_).body);
      return false;
    };
    return response;
  }

  const Backend& backend_;
  const Route& route_;
  const std::string request_id_;
  std::string authorization_;
  std::atomic<bool> is_abandoned_ = false;
  Origin origin_;
  std::unique_ptr<Message> message_;  // the request, until the operation takes it
  Reply reply_;                       // of a stream, once `responses_` has ended
  std::optional<Relay> responses_;
};

}  // namespace

Response CallOperation(const Backend& backend, const Route& route, const Request& request,
                       const std::function<std::string()>& authorize) {
  auto exchange = std::make_shared<Exchange>(backend, route, request);
  Response response = exchange->Answer(request, authorize);
  response.headers.emplace_back("X-Request-Id", exchange->request_id());
  response.held = std::move(exchange);
  return response;
}

}  // namespace hack::http
