#include "server/jobs/fair_share.h"

#include <gmock/gmock.h>

#include <deque>

namespace hack {
namespace {

using testing::ElementsAre;

constexpr double kTurn = 30;

class FairShareTest : public testing::Test {
 protected:
  FairShare::Claim& Ask(const std::string& project, const Portion& each, int count) {
    FairShare::Claim& claim = claims.emplace_back(pool, project, std::ssize(claims) + 1);
    claim.Ask(each, count);
    return claim;
  }

  std::vector<int> Dues() const {
    std::vector<int> dues(claims.size());
    std::ranges::transform(claims, dues.begin(), &FairShare::Claim::Due);
    return dues;
  }

  FairShare pool{{.cores = 8, .memory = 800, .cards = 2}, kTurn};
  std::deque<FairShare::Claim> claims;
};

TEST_F(FairShareTest, ProjectsGetEqualSharesHoweverManyJobsTheyHave) {
  Ask("many", {.cores = 1}, 3);
  Ask("many", {.cores = 1}, 8);
  EXPECT_THAT(Dues(), ElementsAre(3, 5));
  Ask("one", {.cores = 1}, 8);
  EXPECT_THAT(Dues(), ElementsAre(3, 1, 4));
  claims.back().Ask({.cores = 1}, 1);
  EXPECT_THAT(Dues(), ElementsAre(3, 4, 1));
}

TEST_F(FairShareTest, AShareIsOfWhateverAProjectHasMostOf) {
  Ask("memory", {.cores = 1, .memory = 200}, 4);
  Ask("cores", {.cores = 1, .memory = 10}, 8);
  EXPECT_THAT(Dues(), ElementsAre(3, 5));
}

TEST_F(FairShareTest, WhatCannotBeDividedGoesByTurnsAndFirstToANewcomer) {
  Ask("old", {.cores = 8}, 1);
  pool.Elapse(100'000);
  Ask("new", {.cores = 1}, 8);
  EXPECT_THAT(Dues(), ElementsAre(0, 8));
  int seconds_of_old = 0;
  for (int second = 0; second < 3000; ++second) {
    pool.Elapse(1);
    seconds_of_old += claims.front().Due();
  }
  EXPECT_NEAR(seconds_of_old, 1500, 2 * kTurn);
}

TEST_F(FairShareTest, ManyShortJobsGainNothingOverOneLongOne) {
  const FairShare::Claim& steady = Ask("steady", {.cores = 8}, 1);
  int seconds = 0;
  for (int job = 0; job < 1000; ++job) {
    FairShare::Claim brief(pool, "brief", 100 + job);
    brief.Ask({.cores = 8}, 1);
    for (int left = 3; left > 0; pool.Elapse(1)) {
      left -= brief.Due();
      seconds += steady.Due();
    }
  }
  EXPECT_NEAR(seconds, 3000, 3 * kTurn);
}

TEST_F(FairShareTest, AProjectThatWantedLittleCannotLaterKeepOthersOutForLong) {
  FairShare::Claim& modest = Ask("modest", {.cores = 1}, 1);
  const FairShare::Claim& busy = Ask("busy", {.cores = 1}, 8);
  for (int turn = 0; turn < 1000; ++turn) pool.Elapse(kTurn);
  modest.Ask({.cores = 8}, 1);
  int turns = 0;
  for (; busy.Due() == 0; ++turns) pool.Elapse(kTurn);
  EXPECT_LE(turns, 3);
}

TEST_F(FairShareTest, CoresAreWaitedForOnlyBrieflyButMemoryAndCardsUntilTheyAreFree) {
  FairShare::Claim& first = Ask("first", {.cores = 8, .memory = 500, .cards = 1}, 1);
  FairShare::Place held;
  ASSERT_TRUE(first.Occupy(held));
  FairShare::Claim& second = Ask("second", {.cores = 1, .memory = 200, .cards = 1}, 1);
  FairShare::Place place;
  EXPECT_FALSE(second.Occupy(place));
  pool.Elapse(10);
  ASSERT_TRUE(second.Occupy(place));
  EXPECT_THAT((std::array{held.card, place.card}), ElementsAre(0, 1));
  second.Ask({.cores = 1, .memory = 400, .cards = 1}, 1);
  EXPECT_FALSE(second.Occupy(place));
  first.Rest(held);
  EXPECT_TRUE(second.Occupy(place));

  FairShare::Claim& third = Ask("third", {.cores = 1, .cards = 1}, 1);
  FairShare::Place last;
  EXPECT_FALSE(third.Occupy(last));
  first.Leave(held);
  ASSERT_TRUE(third.Occupy(last));
  EXPECT_EQ(last.card, 0);
}

TEST_F(FairShareTest, JobsGiveWayForMemoryThatIsLent) {
  FairShare::Claim& job = Ask("p", {.cores = 1, .memory = 500}, 1);
  FairShare::Place place;
  ASSERT_TRUE(job.Occupy(place));
  std::shared_ptr<void> loan = pool.Lend(400);
  EXPECT_EQ(job.Due(), 0);
  EXPECT_FALSE(pool.IsWithinMemory());
  job.Leave(place);
  EXPECT_TRUE(pool.IsWithinMemory());
  loan = nullptr;
  EXPECT_EQ(job.Due(), 1);
}

}  // namespace
}  // namespace hack
