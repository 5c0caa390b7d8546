#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "proto/wire/digest.h"

namespace hack {

// Lets a browser act for a caller without learning its token. The caller gets a ticket, which may travel in a
// link since it works once, and the browser trades that for a session's token. Each of the two stands for the
// caller's own credential, which is still checked at every call. Nothing is stored on disk. Thread-safe.
class Sessions {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::chrono::minutes kTicketLife{10};
  static constexpr std::chrono::days kSessionLife{7};
  static constexpr int kMostOfACaller = 100;  // tickets, and sessions too; past that, its oldest ends

  // Whether it has the form of a session's token.
  static bool IsSession(std::string_view token) { return token.starts_with(kPrefix); }

  // `credential` is what the caller named `owner` presented.
  std::string IssueTicket(const std::string& owner, std::string_view credential, Time now);
  // Returns the session's token. Throws Error for a ticket that is unknown, used or too old.
  std::string Begin(std::string_view ticket, Time now);
  // Throws Error for a session that is unknown or too old.
  std::string CredentialOf(std::string_view token, Time now) const;

 private:
  static constexpr std::string_view kPrefix = "session_";

  struct Grant {
    std::string owner;
    std::string credential;
    Time end;
  };
  // By the secret's hash, so that the time of a search says nothing of the secrets.
  using Grants = std::map<Digest, Grant>;

  static void Add(Grants& grants, std::string_view secret, Grant grant, Time now);

  mutable std::mutex mutex_;  // guards the two below
  Grants tickets_;
  Grants sessions_;
};

}  // namespace hack
