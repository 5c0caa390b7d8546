#include "server/http/service.h"

#include <absl/strings/match.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "proto/wire/text.h"
#include "server/http/body.h"
#include "server/http/calls.h"
#include "server/http/json.h"
#include "server/http/openapi.h"

namespace hack::http {
namespace {

constexpr std::size_t kSpareConnections = 256;  // beside those of the calls that the gate lets in
constexpr std::int64_t kMostTicketBytes = 32 << 10;

std::string HostOf(const std::string& address) { return address.substr(0, address.rfind(':')); }

std::vector<std::string> OwnHosts(const ServiceOptions& options) {
  std::vector<std::string> hosts = options.tls ? NamesOf(*options.tls) : std::vector<std::string>();
  hosts.insert(hosts.end(), options.hosts.begin(), options.hosts.end());
  if (!options.address.empty()) hosts.push_back(HostOf(options.address));
  return hosts;
}

// Half of the process's descriptors are left to the store and to gRPC.
std::size_t MostConnections(const Backend& backend) {
  return std::min<std::size_t>(backend.quotas.calls + kSpareConnections, backend.connections.http);
}

// What tells a browser that other sites may not show or load a response, and that the app runs only its own
// code.
Response Fenced(Response response) {
  if (std::ranges::count(response.headers, "Cache-Control", &std::pair<std::string, std::string>::first) == 0)
    response.headers.emplace_back("Cache-Control", "no-store");
  response.headers.insert(
      response.headers.end(),
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"},
       {"Cross-Origin-Opener-Policy", "same-origin"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  return response;
}

std::vector<std::string_view> MethodsOf(const std::vector<const Route*>& routes) {
  std::vector<std::string_view> methods(routes.size());
  std::ranges::transform(routes, methods.begin(), &Route::method);
  return methods;
}

Response WrongMethod(const std::vector<std::string_view>& allowed) {
  Response response = ErrorResponse(
      {absl::StatusCode::kUnimplemented, fmt::format("this path takes {}", fmt::join(allowed, " or "))}, 405);
  response.headers.emplace_back("Allow", fmt::to_string(fmt::join(allowed, ", ")));
  return response;
}

// The library stops at a method that it does not know.
Response Unreadable(const Request& request, int status) {
  const std::vector<std::string_view> allowed = MethodsOf(RoutesAt(request.path));
  if (!allowed.empty() && request.method != "HEAD" && std::ranges::count(allowed, request.method) == 0)
    return Fenced(WrongMethod(allowed));
  return Fenced(ErrorResponse(
      {absl::StatusCode::kInvalidArgument, "the request's line or headers are malformed, or too long"},
      status));
}

}  // namespace

Service::Service(const Backend& backend, ServiceOptions options)
    : backend_(backend), options_(std::move(options)), guard_(OwnHosts(options_), options_.tls.has_value()) {
  if (!options_.address.empty()) Listen();
}

std::string Service::Listen() {
  const std::scoped_lock lock(mutex_);
  if (listener_) return url_;
  const std::string address = options_.address.empty() ? "127.0.0.1:0" : options_.address;
  listener_.emplace(ListenerOptions{.address = address,
                                    .tls = options_.tls ? ServerContextFor(*options_.tls) : nullptr,
                                    .most_connections = MostConnections(backend_),
                                    .answer = [this](const Request& request) { return Answer(request); },
                                    .refuse = Unreadable});
  url_ = fmt::format("{}://{}:{}", options_.tls ? "https" : "http", HostOf(address), listener_->port());
  spdlog::info("HTTP and the review app on {}", url_);
  return url_;
}

Invitation Service::Invite(const Origin& origin, const Caller& caller) {
  Invitation invitation{Listen()};
  if (!options_.public_url.empty()) invitation.url = options_.public_url;
  if (UsesSessions())
    invitation.ticket =
        sessions_.IssueTicket(caller.name, origin.authorization, std::chrono::steady_clock::now());
  return invitation;
}

Response Service::Answer(const Request& request) {
  Response response;
  const Reply reply = Attempt([&] { response = Dispatch(request); });
  if (reply.code == absl::StatusCode::kOk) return Fenced(std::move(response));
  spdlog::info("HTTP from {}: {}: {}", request.peer, absl::StatusCodeToString(reply.code),
               Printable(ToWire(reply.message)));
  return Fenced(ErrorResponse(reply));
}

Response Service::Dispatch(const Request& request) {
  guard_.RequireOwnHost(request);
  const bool is_page = pages_.Has(request.path);
  if (!is_page || !IsNavigation(request)) guard_.RequireOwnOrigin(request);
  const std::string_view method = request.method == "HEAD" ? "GET" : request.method;
  if (is_page) return method == "GET" ? pages_.Get(request) : WrongMethod({"GET"});

  const std::vector<const Route*> routes = RoutesAt(request.path);
  if (routes.empty())
    return ErrorResponse({absl::StatusCode::kNotFound, "there is no such path; /openapi.json lists them"});
  const auto route = std::ranges::find(routes, method, &Route::method);
  if (route == routes.end()) return WrongMethod(MethodsOf(routes));
  switch ((*route)->builtin) {
    case Builtin::kCreateSession:
      return CreateSession(request);
    case Builtin::kHealth:
      if (backend_.activity.stopping())
        return ErrorResponse({absl::StatusCode::kUnavailable, "the daemon is stopping"});
      return {200, kJsonType, "{}\n"};
    case Builtin::kOpenApi:
      return {200, kJsonType, OpenApiText()};
    default:
      return CallOperation(backend_, **route, request, [&] { return Authorize(request); });
  }
}

Response Service::CreateSession(const Request& request) {
  const std::vector<Part> parts = ReceiveParts(request, kMostTicketBytes, "");
  const nlohmann::json body = nlohmann::json::parse(parts.empty() ? "" : parts.front().bytes, nullptr, false);
  if (!body.contains("ticket") || !body["ticket"].is_string())
    throw Error(ErrorCode::kInvalid, R"(the body must be JSON of the form {"ticket": "TICKET"})");
  const std::string token =
      sessions_.Begin(body["ticket"].get<std::string>(), std::chrono::steady_clock::now());
  backend_.activity.Touch();
  return {200, kJsonType, nlohmann::json{{"token", token}}.dump() + '\n'};
}

std::string Service::Authorize(const Request& request) const {
  constexpr std::string_view kScheme = "Bearer ";
  std::string given = request.header("Authorization");
  const std::string token = absl::StartsWithIgnoreCase(given, kScheme) ? given.substr(kScheme.size()) : "";
  // A browser may still have a session of an earlier daemon at this address.
  if (UsesSessions() && Sessions::IsSession(token))
    return sessions_.CredentialOf(token, std::chrono::steady_clock::now());
  if (options_.only_sessions)
    throw Error(ErrorCode::kDenied, "this daemon lets in only a browser that `hackctl ui` has opened");
  return given;
}

}  // namespace hack::http
