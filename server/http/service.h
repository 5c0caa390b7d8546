#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/access/certificate.h"
#include "server/access/sessions.h"
#include "server/http/listener.h"
#include "server/http/origins.h"
#include "server/http/pages.h"
#include "server/operations/backend.h"

namespace hack::http {

struct ServiceOptions {
  std::string address;  // HOST:PORT; empty for a free port of loopback, from the first invitation on
  std::optional<TlsIdentity> tls;
  std::vector<std::string> hosts;  // that it answers to, beside its address and its certificate's names
  std::string public_url;          // that invitations give in place of its own
  bool has_tokens = false;
  bool only_sessions = false;  // refuse every caller that was not invited
};

// The API and the review app, over HTTP. Thread-safe.
class Service {
 public:
  // Throws Error if the address cannot be had.
  Service(const Backend& backend, ServiceOptions options);

  // Starts to listen if it does not yet.
  Invitation Invite(const Origin& origin, const Caller& caller);

 private:
  bool UsesSessions() const { return options_.has_tokens || options_.only_sessions; }
  // Returns the URL.
  std::string Listen();

  Response Answer(const Request& request);
  Response Dispatch(const Request& request);
  Response CreateSession(const Request& request);
  std::string Authorize(const Request& request) const;

  const Backend& backend_;
  const ServiceOptions options_;
  const OriginGuard guard_;
  const Pages pages_;
  Sessions sessions_;

  std::mutex mutex_;  // guards the two below
  std::string url_;
  std::optional<Listener> listener_;
};

}  // namespace hack::http
