#include "client/connection/connection.h"

#include <fmt/format.h>

#include <numeric>
#include <thread>

#include "client/connection/local_daemon.h"
#include "client/errors/failure.h"
#include "client/output/console.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "hack/v1/daemon_service.grpc.pb.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kConnectTimeout(15);
constexpr std::chrono::milliseconds kPause(200);
// A call that itself brings the daemon down must not do so for ever.
constexpr int kMostQuickLosses = 30;
constexpr std::chrono::minutes kQuick(1);
constexpr int kMostCuts = 3;

// A proxy answers with a status of HTTP's, or resets a stream that has begun.
bool IsFromProxy(const grpc::Status& status, std::string_view http_status = "") {
  return status.error_message().find(fmt::format("http2 header with status: {}", http_status)) !=
         std::string::npos;
}

bool WasReset(const grpc::Status& status) {
  return status.error_code() == grpc::INTERNAL &&
         status.error_message().find("RST_STREAM") != std::string::npos;
}

bool WasCutShort(const grpc::Status& status) { return WasReset(status) || IsFromProxy(status, "504"); }

bool IsLoss(const grpc::Status& status) {
  return status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED ||
         WasReset(status);
}

// The daemon marks its own passing refusals. gRPC's comes when it has no thread left.
bool IsBusy(const grpc::ClientContext& context, const grpc::Status& status) {
  return status.error_code() == grpc::RESOURCE_EXHAUSTED &&
         (context.GetServerTrailingMetadata().contains("grpc-retry-pushback-ms") ||
          status.error_message() == "Server Threadpool Exhausted");
}

std::string CommandFor(const Route& route, const std::string& project) {
  std::string command = "hackctl";
  const auto add = [&](const char* flag, const std::string& value, const char* variable) {
    const char* const set = std::getenv(variable);
    if (value.empty() || (set != nullptr && value == set)) return;
    command += fmt::format(" {} {}", flag, ShellWord(value));
  };
  add("--server", route.address, "HACK_SERVER");
  add("--project", project == "default" && std::getenv("HACK_PROJECT") == nullptr ? "" : project,
      "HACK_PROJECT");
  add("--tls-ca", route.authorities, "HACK_TLS_CA");
  add("--tls-cert", route.certificate, "HACK_TLS_CERT");
  add("--tls-key", route.key, "HACK_TLS_KEY");
  add("--token-file", route.token_file, "HACK_TOKEN_FILE");
  return ToWire(command + (route.tls ? " --tls" : "") + (route.insecure ? " --insecure" : ""));
}

// gRPC's message ends with the system's, after a chain of its own.
std::string CauseOf(const grpc::Status& status) {
  const std::string& message = status.error_message();
  if (message.find("errors resolving") != std::string::npos) return "the host name is unknown";
  if (WasCutShort(status))
    return "a proxy ended the call, perhaps for its time or size; in nginx see grpc_read_timeout and "
           "client_max_body_size";
  if (IsFromProxy(status, "50")) return "a proxy answers, and cannot reach it";
  const std::size_t colon = message.rfind(": ");
  return colon == std::string::npos ? message : message.substr(colon + 2);
}

std::string WhyUnreachable(const Route& route, const grpc::Status& status) {
  const auto says = [&](const char* words) {
    return status.error_message().find(words) != std::string::npos;
  };
  if (status.error_code() == grpc::UNIMPLEMENTED)
    return "that port serves something else, such as health alone";
  if (says("CERTIFICATE_VERIFY_FAILED") || says("certificate verify failed"))
    return "its certificate is not trusted, or has expired. Give the daemon's cert.pem as --tls-ca";
  if (says("not in peer certificate") || says("Hostname Verification"))
    return "its certificate is not for that host name. Use one that `hackd init` listed";
  if (says("wrong version number") || says("WRONG_VERSION_NUMBER"))
    return "it does not speak TLS. Leave --tls-ca and --tls out";
  if (route.UsesTls() && says("empty address list"))
    return "TLS cannot be set up. Check that --tls-key is the key of --tls-cert, and that the files are "
           "whole";
  const bool was_closed =
      says("closed") || says("reset") || says("Broken pipe") || says("End of TCP stream") || says("andshake");
  if (was_closed) {
    return route.UsesTls() ? "it closed the connection. It may not speak TLS, or may want another client "
                             "certificate (--tls-cert and --tls-key)"
                           : "it closed the connection. If it speaks TLS, give its cert.pem as --tls-ca; if "
                             "it has too many connections, try again";
  }
  return CauseOf(status) + ". Check that it is running, and the address in --server or HACK_SERVER";
}

}  // namespace

bool IsProxysDoing(const grpc::Status& status) { return WasCutShort(status) || IsFromProxy(status, "413"); }

void RequireServing(const Route& route) {
  namespace health = grpc::health::v1;
  if (route.address.empty()) throw WrongUsage("health needs a daemon's address, in --server or HACK_SERVER");
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kConnectTimeout);
  health::HealthCheckResponse response;
  const grpc::Status status = health::Health::Stub(OpenChannel(route)).Check(&context, {}, &response);
  if (!status.ok())
    throw Failure(
        fmt::format("cannot reach hackd at {}: {}", ToWire(route.address), WhyUnreachable(route, status)));
  if (response.status() != health::HealthCheckResponse::SERVING)
    throw Failure(fmt::format("hackd at {} is stopping", ToWire(route.address)));
}

Connection::Connection(const Route& route, const std::string& project)
    : project_(ToWire(project)), patience_(route.retry_seconds), command_(CommandFor(route, project)) {
  if (!IsValidName(project_))
    throw WrongUsage(fmt::format("'{}' cannot be a project: {}", project_, kNameRule));
  if (route.address.empty()) local_ = std::make_unique<LocalDaemon>();
  if (!local_) token_ = TokenOf(route);
  channel_ = OpenChannel(local_ ? local_->route() : route);
  description_ = ToWire(local_ ? "unix:" + (local_->folder() / "hackd.sock").string() : route.address);

  // A daemon that has never answered is not waited for: its address is more likely wrong.
  Check(Persist([&](grpc::ClientContext& context) {
    context.set_deadline(std::chrono::system_clock::now() + kConnectTimeout);
    grpc::Status status = v1::DaemonService::Stub(channel_).GetStatus(&context, {}, &status_);
    const grpc::StatusCode code = status.error_code();
    if (status.ok() || code == grpc::UNAUTHENTICATED || code == grpc::RESOURCE_EXHAUSTED ||
        (local_ && IsLoss(status)))
      return status;
    throw Failure(fmt::format("cannot reach hackd at {}: {}", description_, WhyUnreachable(route, status)));
  }));
}

Connection::~Connection() = default;

std::unique_ptr<grpc::ClientContext> Connection::NewContext() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  return context;
}

grpc::Status Connection::Persist(std::unique_ptr<grpc::ClientContext>& context, const Attempt& attempt,
                                 const std::int64_t& received) const {
  int cuts = 0;
  std::optional<Clock::time_point> busy_since;
  for (int losses = 0;; context = NewContext()) {
    const Clock::time_point start = Clock::now();
    const std::int64_t received_before = received;
    grpc::Status status = attempt(*context);
    cuts = received > received_before ? 0 : cuts;
    if (WasCutShort(status)) {
      if (++cuts == kMostCuts || patience_.count() == 0) return status;
      continue;
    }
    if (IsBusy(*context, status)) {
      if (!busy_since && patience_.count() > 0) Note(status.error_message() + "; waiting");
      busy_since = busy_since.value_or(Clock::now());
      if (Clock::now() - *busy_since >= patience_) return status;
      std::this_thread::sleep_for(kPause);
      continue;
    }
    busy_since.reset();
    losses = Clock::now() - start < kQuick ? losses + 1 : 1;
    if (!IsLoss(status) || losses > kMostQuickLosses || !AwaitReturn(status)) return status;
  }
}

bool Connection::AwaitReturn(const grpc::Status& loss) const {
  if (patience_.count() == 0) return false;
  Note(fmt::format("lost hackd at {} ({}); waiting up to {} s for it", description_, CauseOf(loss),
                   patience_.count()));
  for (const Clock::time_point start = Clock::now(); Clock::now() - start < patience_;) {
    std::this_thread::sleep_for(kPause);
    if (local_) local_->Revive();
    const std::unique_ptr<grpc::ClientContext> context = NewContext();
    context->set_deadline(std::chrono::system_clock::now() + kConnectTimeout);
    v1::GetStatusResponse response;
    const grpc::Status status = v1::DaemonService::Stub(channel_).GetStatus(context.get(), {}, &response);
    if (IsLoss(status) || status.error_code() == grpc::DEADLINE_EXCEEDED) continue;
    Note("hackd is back");
    return true;
  }
  return false;
}

grpc::Status Connection::Final(const grpc::Status& status) const {
  if (!IsLoss(status)) return status;
  throw Failure(
      fmt::format("lost hackd at {}: {}. It may have done this or not, so look before you try again",
                  description_, CauseOf(status)));
}

void Connection::SendInPieces(Inputs inputs, const std::function<void(Inputs&)>& send) const {
  const auto size = [&] {
    return std::transform_reduce(inputs.begin(), inputs.end(), std::size_t{0}, std::plus(),
                                 std::mem_fn(&v1::Input::ByteSizeLong));
  };
  try {
    if (inputs.size() == 1 || most_request_bytes_ == SIZE_MAX || size() <= most_request_bytes_)
      return send(inputs);
  } catch (const TooLarge& refusal) {
    if (inputs.size() == 1)
      throw Failure(fmt::format("cannot send '{}', of {} bytes: {}", inputs[0].id(), size(), refusal.what()));
    most_request_bytes_ = size() / 2;
  }
  const auto middle = inputs.begin() + inputs.size() / 2;
  Inputs later(std::make_move_iterator(middle), std::make_move_iterator(inputs.end()));
  inputs.erase(middle, inputs.end());
  SendInPieces(std::move(inputs), send);
  SendInPieces(std::move(later), send);
}

void Connection::Check(const grpc::Status& status) const {
  if (status.ok()) return;
  if (IsFromProxy(status, "413")) {
    throw TooLarge(
        "a proxy in front of hackd refuses a request of this size (HTTP 413); in nginx, set "
        "client_max_body_size 0");
  }
  if (IsLoss(status)) throw Failure(fmt::format("lost hackd at {}: {}", description_, CauseOf(status)));
  throw Failure(status.error_message());
}

std::filesystem::path Connection::PrivateFolder() const { return local_ ? local_->folder() : ""; }

std::string Connection::Project() const { return ProjectName(project_); }

std::string Connection::NameIn(std::string_view collection, const std::string& typed) const {
  std::string name = ResourceName{project_, ToWire(typed)}.In(collection);
  if (collection == kJobs && !ParsePositive(typed)) {
    throw WrongUsage(fmt::format("'{}' is not a job's id; `hackctl job list` shows them", ToWire(typed)));
  }
  if (!ParseResourceName(name, collection)) {
    const std::string aliases = collection == kModels ? fmt::format(". In NAME@ALIAS, {}", kAliasRule) : "";
    throw WrongUsage(fmt::format("'{}' is not NAME or NAME@VERSION; {}, and versions count from 1{}",
                                 ToWire(typed), kNameRule, aliases));
  }
  return name;
}

}  // namespace hack
