#include "server/access/sessions.h"

#include "core/errors/error.h"

namespace hack {

void Sessions::Add(Grants& grants, std::string_view secret, Grant grant, Time now) {
  std::erase_if(grants, [&](const auto& entry) { return entry.second.end <= now; });
  int owned = 0;
  auto oldest = grants.end();
  for (auto entry = grants.begin(); entry != grants.end(); ++entry) {
    if (entry->second.owner != grant.owner) continue;
    if (owned++ == 0 || entry->second.end < oldest->second.end) oldest = entry;
  }
  if (owned >= kMostOfACaller) grants.erase(oldest);
  grants.emplace(Sha256(secret), std::move(grant));
}

std::string Sessions::IssueTicket(const std::string& owner, std::string_view credential, Time now) {
  std::string ticket = RandomToken();
  const std::scoped_lock lock(mutex_);
  Add(tickets_, ticket, {owner, std::string(credential), now + kTicketLife}, now);
  return ticket;
}

std::string Sessions::Begin(std::string_view ticket, Time now) {
  std::string token = std::string(kPrefix) + RandomToken() + RandomToken();
  const std::scoped_lock lock(mutex_);
  const Grants::node_type taken = tickets_.extract(Sha256(ticket));
  if (taken.empty() || taken.mapped().end <= now) {
    throw Error(ErrorCode::kDenied,
                "this link has been used, or is more than ten minutes old; run `hackctl ui` again");
  }
  Add(sessions_, token, {taken.mapped().owner, taken.mapped().credential, now + kSessionLife}, now);
  return token;
}

std::string Sessions::CredentialOf(std::string_view token, Time now) const {
  const Digest hash = Sha256(token);
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(hash);
  if (found == sessions_.end() || found->second.end <= now)
    throw Error(ErrorCode::kDenied, "the session has ended; run `hackctl ui` again");
  return found->second.credential;
}

}  // namespace hack
