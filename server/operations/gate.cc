#include "server/operations/gate.h"

#include <absl/strings/match.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "proto/wire/text.h"
#include "server/serving/busy.h"
#include "server/telemetry/log.h"

namespace hack {
namespace {

std::string_view TokenOf(const Origin& origin) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view value = origin.authorization;
  return absl::StartsWithIgnoreCase(value, kScheme) ? value.substr(kScheme.size()) : "";
}

void RequireProject(const Caller& caller, const std::string& project) {
  if (caller.Has(project)) return;
  throw Forbidden(fmt::format("token '{}' is not for project '{}', but for '{}'; choose with --project",
                              caller.name, project, fmt::join(caller.projects, "', '")));
}

}  // namespace

std::string RequestIdOf(const Origin& origin) {
  const std::string_view given = origin.request_id.substr(0, 128);
  const bool is_plain =
      std::ranges::all_of(given, [](char letter) { return letter >= ' ' && letter <= '~'; });
  return given.empty() || !is_plain ? RandomToken().substr(0, 16) : std::string(given);
}

Call::Call(Gate& gate, const Origin& origin, std::shared_ptr<const Caller> caller, Role least)
    : gate_(gate), origin_(origin), least_(least), caller_(std::move(caller)) {
  if (gate_.activity_.stopping()) throw Error(ErrorCode::kStopping, "the daemon is stopping");
  RequireAllowed();
  if (gate_.only_scores_ && least_ != Role::kScore)
    throw Error(ErrorCode::kConflict, "this hackd only scores (--serve); ask the daemon that has the store");
  const std::scoped_lock lock(gate_.mutex_);
  if (std::ssize(gate_.calls_) >= gate_.quotas_.calls)
    throw Busy(fmt::format("the daemon is at its limit of {} calls at once (hackd --max-calls)",
                           gate_.calls_.size()));
  gate_.calls_.insert(this);
}

Call::~Call() {
  const std::scoped_lock lock(gate_.mutex_);
  gate_.calls_.erase(this);
  if (project_ && --gate_.project_calls_[*project_] == 0) gate_.project_calls_.erase(*project_);
}

bool Call::IsWanted() const { return !origin_.has_gone(); }

void Call::Check() {
  caller_ = gate_.tokens_.Identify(TokenOf(origin_));
  own_roots_.reset();
  RequireAllowed();
}

void Call::RequireAllowed() const {
  if (!IsWanted()) throw Error(ErrorCode::kStopping, "the call was cancelled");
  if (caller_->role < least_) {
    throw Forbidden(fmt::format("token '{}' has the role {}, and this needs {}", caller_->name,
                                NameOf(caller_->role), NameOf(least_)));
  }
  if (project_) RequireProject(*caller_, *project_);
}

// No token has the empty project, so only an admin gets as far as hearing that a name is malformed.
void Call::EnterProjectOf(const std::string& resource) {
  const std::string project =
      ParseProjectName(resource.substr(0, resource.find('/', resource.find('/') + 1))).value_or("");
  RequireProject(*caller_, project);
  const std::scoped_lock lock(gate_.mutex_);
  std::int64_t& calls = gate_.project_calls_[project];
  if (calls >= gate_.quotas_.project_calls)
    throw Busy(fmt::format("project '{}' is at its limit of {} calls at once (hackd --max-project-calls)",
                           project, calls));
  ++calls;
  project_ = project;
}

const ImportRoots& Call::roots() const {
  if (caller_->role == Role::kAdmin) return gate_.roots_;
  return own_roots_ ? *own_roots_ : own_roots_.emplace(gate_.roots_.Within(caller_->folders));
}

Reply Gate::Run(const Origin& origin, std::string_view request_type, Role least, const Body& body) {
  return Observe(origin, request_type, /*ends_call=*/true, [&](std::shared_ptr<const Caller> caller) {
    Call call(*this, origin, std::move(caller), least);
    body(call);
  });
}

Reply Gate::Receive(const Origin& origin, std::string_view request_type,
                    const std::function<void()>& receive) {
  return Observe(origin, request_type, /*ends_call=*/false, [&](const auto&) { receive(); });
}

Reply Gate::Observe(const Origin& origin, std::string_view request_type, bool ends_call, const Step& step) {
  const auto start = std::chrono::steady_clock::now();
  const std::string method(request_type.substr(0, request_type.rfind("Request")));
  const std::string request_id = RequestIdOf(origin);
  const LogField id_field("request_id", request_id);
  const LogField method_field("method", method);
  std::optional<LogField> caller_field;
  Reply reply = Attempt([&] {
    const std::shared_ptr<const Caller> caller = tokens_.Identify(TokenOf(origin));
    if (!caller->name.empty()) caller_field.emplace("caller", caller->name);
    step(caller);
  });
  const bool succeeded = reply.code == absl::StatusCode::kOk;
  if (!succeeded && origin.has_gone()) reply = {absl::StatusCode::kCancelled};
  reply.request_id = request_id;
  if (succeeded && !ends_call) return reply;

  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  const std::string code = absl::StatusCodeToString(reply.code);
  metrics_.CountCall(method, code, took.count());
  if (succeeded) {
    spdlog::debug("{}: OK in {:.3f} s", method, took.count());
  } else {
    spdlog::info("{} from {}: {}: {}", method, origin.peer(), code, Printable(reply.message));
  }
  return reply;
}

std::int64_t Gate::CallsInFlight() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(calls_);
}

// A call that is at work gets a moment to find out by itself, and so to say why it ends.
void Gate::EndRevokedCalls() {
  constexpr std::chrono::seconds kTimeToNotice(2);
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  std::map<std::string_view, std::shared_ptr<const Caller>> callers;  // by token; null for a revoked one
  for (Call* const call : calls_) {
    const auto [found, is_new] = callers.try_emplace(TokenOf(call->origin_));
    if (is_new) Attempt([&] { found->second = tokens_.Identify(found->first); });
    const Caller* const caller = found->second.get();
    if (caller != nullptr && caller->role >= call->least_ &&
        (!call->project_ || caller->Has(*call->project_))) {
      call->refused_since_.reset();
    } else if (!call->refused_since_) {
      call->refused_since_ = now;
    } else if (now - *call->refused_since_ > kTimeToNotice) {
      call->origin_.cut_off();
    }
  }
}

}  // namespace hack
