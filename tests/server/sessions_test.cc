#include "server/access/sessions.h"

#include <gtest/gtest.h>

#include <vector>

#include "core/errors/error.h"

namespace hack {
namespace {

constexpr Sessions::Time kDawn;
constexpr std::chrono::seconds kMoment(1);

TEST(Sessions, EndWithTheirTime) {
  Sessions sessions;
  const std::string early = sessions.IssueTicket("ann", "secret", kDawn);
  const std::string late = sessions.IssueTicket("ann", "secret", kDawn);
  const Sessions::Time begun = kDawn + std::chrono::minutes(10) - kMoment;
  const std::string token = sessions.Begin(early, begun);
  EXPECT_THROW(sessions.Begin(late, begun + kMoment), Error);
  EXPECT_EQ(sessions.CredentialOf(token, begun + std::chrono::days(7) - kMoment), "secret");
  EXPECT_THROW(sessions.CredentialOf(token, begun + std::chrono::days(7)), Error);
}

TEST(Sessions, OfOneCallerDisplaceOnlyItsOwnOldest) {
  Sessions sessions;
  Sessions::Time now = kDawn;
  const auto begin = [&](const std::string& owner) {
    now += kMoment;
    return sessions.Begin(sessions.IssueTicket(owner, owner, now), now);
  };
  const std::string others = begin("bob");
  std::vector<std::string> own(Sessions::kMostOfACaller + 1);
  for (std::string& token : own) token = begin("ann");
  EXPECT_THROW(sessions.CredentialOf(own[0], now), Error);
  EXPECT_EQ(sessions.CredentialOf(own[1], now), "ann");
  EXPECT_EQ(sessions.CredentialOf(others, now), "bob");
}

}  // namespace
}  // namespace hack
