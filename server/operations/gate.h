#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "server/access/token_file.h"
#include "server/inputs/import_roots.h"
#include "server/jobs/quotas.h"
#include "server/operations/activity.h"
#include "server/operations/reply.h"
#include "server/operations/streams.h"
#include "server/telemetry/metrics.h"

namespace hack {

// What a protocol knows of a call, beside its requests. It lasts as long as the call.
struct Origin {
  std::string_view authorization;  // as in HTTP: "Bearer TOKEN"
  std::string_view request_id;     // the caller's own, if it gave one
  std::function<std::string()> peer = [] { return std::string(); };
  // Whether the caller has left, or its deadline has passed. Any thread may call it.
  std::function<bool()> has_gone = [] { return false; };
  // Ends the call from outside, so that whatever it waits for fails. Any thread may call it.
  std::function<void()> cut_off = [] {};
};

// The caller's own if it is fit for a log, and otherwise a new one.
std::string RequestIdOf(const Origin& origin);

class Gate;

// One call that has been let in.
class Call {
 public:
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  const Caller& caller() const { return *caller_; }
  // Those that this caller may read.
  const ImportRoots& roots() const;

  // False once the caller has gone, or its deadline has passed. Thread-safe.
  bool IsWanted() const;
  // For a long call, now and then. Throws Error if it is not wanted, or its token no longer allows it.
  void Check();

  // Reads a stream's next request, and returns false at its end. The first one names the project.
  template <typename Request>
  bool Read(const RequestStream<Request>& requests, Request& request) {
    if (!requests(request)) return false;
    project_ ? Check() : Enter(request);
    return true;
  }

 private:
  friend class Gate;

  Call(Gate& gate, const Origin& origin, std::shared_ptr<const Caller> caller, Role least);

  // The project comes from the request's own field, so no operation can forget to ask.
  void Enter(const auto& request) {
    if constexpr (requires { request.parent(); }) {
      EnterProjectOf(request.parent());
    } else if constexpr (requires { request.name(); }) {
      EnterProjectOf(request.name());
    } else if constexpr (requires { request.model(); }) {
      EnterProjectOf(request.model());
    } else if constexpr (requires { request.upload(); }) {
      EnterProjectOf(request.upload());
    }
  }
  void EnterProjectOf(const std::string& resource);
  void RequireAllowed() const;

  Gate& gate_;
  const Origin& origin_;
  Role least_;
  std::shared_ptr<const Caller> caller_;
  std::optional<std::string> project_;  // set once the call counts against it
  mutable std::optional<ImportRoots> own_roots_;
  std::optional<std::chrono::steady_clock::time_point> refused_since_;  // guarded by the gate's mutex
};

// What every call of the API passes through: it checks the token, the role, the project and the quotas, turns
// errors into a reply, and logs and counts the outcome. Thread-safe.
class Gate {
 public:
  using Body = std::function<void(Call&)>;

  Gate(TokenFile& tokens, const ImportRoots& roots, const Quotas& quotas, Activity& activity,
       Metrics& metrics, bool only_scores)
      : tokens_(tokens),
        roots_(roots),
        quotas_(quotas),
        activity_(activity),
        metrics_(metrics),
        only_scores_(only_scores) {}

  template <typename Request>
  Reply Serve(const Origin& origin, const Request& request, Role least, const Body& body) {
    return ServeStream<Request>(origin, least, [&](Call& call) {
      call.Enter(request);
      body(call);
    });
  }

  // For a stream of requests, which `body` takes with Call::Read().
  template <typename Request>
  Reply ServeStream(const Origin& origin, Role least, const Body& body) {
    return Run(origin, Request::descriptor()->name(), least, body);
  }

  // For a protocol that has yet to receive the request: runs `receive` only if the token is known. A failure
  // is logged and counted as the call's outcome. After a success the operation must still be called.
  Reply Receive(const Origin& origin, std::string_view request_type, const std::function<void()>& receive);

  std::int64_t CallsInFlight() const;

  // Call it now and then. A call that waits for its client cannot see that its token no longer allows it.
  void EndRevokedCalls();

 private:
  friend class Call;

  using Step = std::function<void(std::shared_ptr<const Caller>)>;

  Reply Run(const Origin& origin, std::string_view request_type, Role least, const Body& body);
  Reply Observe(const Origin& origin, std::string_view request_type, bool ends_call, const Step& step);

  TokenFile& tokens_;
  const ImportRoots& roots_;
  const Quotas& quotas_;
  Activity& activity_;
  Metrics& metrics_;
  bool only_scores_;  // and refuses whatever needs a higher role

  mutable std::mutex mutex_;  // guards the two below
  std::set<Call*> calls_;
  std::map<std::string, std::int64_t> project_calls_;
};

}  // namespace hack
