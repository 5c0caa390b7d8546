#include "core/analysis/subsets.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "core/errors/error.h"

namespace hack {
namespace {

using Places = std::vector<std::size_t>;
using testing::ElementsAre;

// A sunflower, so that every norm is met at every angle.
std::vector<Results> Class(int count) {
  std::vector<Results> ranked(count);
  for (int i = 0; i < count; ++i) {
    const double radius = 0.76 * std::sqrt((i + 0.5) / count);
    const double angle = i * std::numbers::pi * (3 - std::sqrt(5));
    ranked[i] = {
        .norm = 2 * std::atanh(radius), .x = radius * std::cos(angle), .y = radius * std::sin(angle)};
  }
  return ranked;
}

Places Select(const std::vector<Results>& ranked, double fraction, Strategy strategy, int seed = 0) {
  Generator generator(seed, "class");
  return SelectSubset(ranked, fraction, strategy, generator);
}

double Mean(const Places& places) {
  return static_cast<double>(std::reduce(places.begin(), places.end())) / static_cast<double>(places.size());
}

TEST(Subsets, TheExtremesAreTheEndsOfTheRanking) {
  EXPECT_THAT(Select(Class(10), 0.3, Strategy::kTypical), ElementsAre(0, 1, 2));
  EXPECT_THAT(Select(Class(10), 0.3, Strategy::kAtypical), ElementsAre(7, 8, 9));
}

TEST(Subsets, EveryStrategyGivesTheCountWithNoRepeat) {
  for (const char* name : {"balanced", "typical", "atypical", "random"}) {
    for (const int size : {1, 2, 7, 100, 1001}) {
      for (const double fraction : {0.0001, 0.1, 0.5, 0.9, 0.98, 1.0}) {
        const Places chosen = Select(Class(size), fraction, ParseStrategy(name), size);
        const std::size_t count = std::max(1LL, std::llround(fraction * size));
        EXPECT_EQ(chosen.size(), count) << name << " " << size << " " << fraction;
        EXPECT_EQ(std::set(chosen.begin(), chosen.end()).size(), count);
        EXPECT_LT(chosen.back(), size);
      }
    }
  }
  EXPECT_THROW(ParseStrategy("best"), Error);
}

TEST(Subsets, TheSeedDecidesADraw) {
  for (const Strategy strategy : {Strategy::kBalanced, Strategy::kRandom}) {
    EXPECT_EQ(Select(Class(500), 0.1, strategy, 1), Select(Class(500), 0.1, strategy, 1));
    EXPECT_NE(Select(Class(500), 0.1, strategy, 1), Select(Class(500), 0.1, strategy, 2));
  }
}

TEST(BalancedSubsets, LeaveOutTheFarthestAndCopiesWhileOthersRemain) {
  std::vector<Results> ranked = Class(1100);
  for (int i = 900; i < 1000; ++i) ranked[i].duplicate_of = "original";
  for (const double fraction : {0.1, 0.8, 0.9}) {
    for (const std::size_t place : Select(ranked, fraction, Strategy::kBalanced)) {
      EXPECT_LT(place, 1090);
      EXPECT_EQ(ranked[place].duplicate_of, "");
    }
  }
}

TEST(BalancedSubsets, LeaveOutTheSuspectsOfASmallClassToo) {
  std::vector<Results> ranked = Class(10);
  ranked[6].suggested_class = "other";
  EXPECT_THAT(Select(ranked, 0.8, Strategy::kBalanced), ElementsAre(0, 1, 2, 3, 4, 5, 7, 8));
}

TEST(BalancedSubsets, GiveARareGroupItsShareAndLeaveOutWhatHasAnotherFinding) {
  std::vector<Results> ranked = Class(2000);
  for (int i = 1980; i < 2000; ++i) {
    ranked[i].findings = "rare-group";
    ranked[i].group = 1;
  }
  for (int i = 100; i < 150; ++i) ranked[i].findings = "blurry";
  for (const auto& [fraction, share] : {std::pair{0.9, 18}, {0.1, 2}, {0.01, 1}}) {
    const Places chosen = Select(ranked, fraction, Strategy::kBalanced);
    EXPECT_EQ(chosen.size(), std::llround(fraction * 2000));
    EXPECT_EQ(std::ranges::count_if(chosen, [](std::size_t place) { return place >= 1980; }), share);
    EXPECT_TRUE(std::ranges::none_of(chosen, [](std::size_t place) { return place >= 100 && place < 150; }));
  }
}

TEST(BalancedSubsets, LeanToTheRimButKeepSomeOfTheCentre) {
  const Places chosen = Select(Class(2000), 0.1, Strategy::kBalanced);
  EXPECT_GT(Mean(chosen), 1300);
  EXPECT_LT(chosen.front(), 400);
}

TEST(BalancedSubsets, LeanLessWhereClassesOverlap) {
  std::vector<Results> ranked = Class(2000);
  for (int i = 1980; i < 2000; ++i) ranked[i].suggested_class = "other";
  EXPECT_LT(Mean(Select(ranked, 0.1, Strategy::kBalanced)), 1100);
}

TEST(BalancedSubsets, FavourTheSoundImagesAtTheBorderOfTheirClass) {
  std::vector<Results> ranked = Class(2000);
  for (int i = 0; i < 1960; ++i) ranked[i].label_quality = i % 10 == 0 ? 0.5 : 1;
  for (int i = 1960; i < 2000; ++i) ranked[i].suggested_class = "other";
  // They are a tenth of the sound images and weigh five times as much: 5 / 14 of a draw, until all are taken.
  for (const auto& [fraction, expected, slack] : {std::tuple{0.14, 100, 25}, {0.5, 196, 0}}) {
    const Places chosen = Select(ranked, fraction, Strategy::kBalanced);
    EXPECT_EQ(chosen.size(), std::llround(fraction * 2000));
    EXPECT_LT(chosen.back(), 1960);
    const auto border = std::ranges::count_if(chosen, [](std::size_t place) { return place % 10 == 0; });
    EXPECT_LE(std::abs(border - expected), slack) << border;
  }
}

TEST(BalancedSubsets, AFewImagesAreNotAllOfOneRank) {
  std::vector<Results> ranked = Class(51);
  ranked.back().suggested_class = "other";
  double span = 0;
  for (int seed = 0; seed < 50; ++seed) {
    const Places chosen = Select(ranked, 0.1, Strategy::kBalanced, seed);
    span += static_cast<double>(chosen.back() - chosen.front()) / 50;
  }
  EXPECT_GT(span, 28);  // five independent draws from 50 span 34 on average
}

TEST(BalancedSubsets, CoverEveryAngleEvenly) {
  const std::vector<Results> ranked = Class(4000);
  for (int seed = 0; seed < 5; ++seed) {
    std::vector<int> sectors(10);
    for (const std::size_t place : Select(ranked, 0.1, Strategy::kBalanced, seed)) {
      const Point point = ranked[place].point();
      ++sectors.at(static_cast<int>(5 + (4.999 * std::atan2(point.y, point.x) / std::numbers::pi)));
    }
    // Independent draws would stray from 40 by 6 on average.
    EXPECT_THAT(sectors, testing::Each(testing::AllOf(testing::Ge(37), testing::Le(43))));
  }
}

TEST(SharingOut, GivesTheCountAndEveryClassAPlace) {
  Generator generator(0, "sizes");
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<std::int64_t> sizes(1 + generator.Below(8));
    for (std::int64_t& size : sizes) size = std::llround(std::exp(6 * generator.Uniform()));
    const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
    const std::int64_t count = std::llround(std::exp(7 * generator.Uniform()));
    const std::vector<std::int64_t> shares = ShareOut(sizes, count);
    ASSERT_EQ(std::reduce(shares.begin(), shares.end()), std::min(count, total));
    const bool all_earn_one = std::ranges::min(sizes) * count >= total;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      ASSERT_LE(shares[i], sizes[i]);
      ASSERT_GE(shares[i], count >= std::ssize(sizes) ? 1 : 0);
      if (all_earn_one) ASSERT_LT(std::abs(shares[i] * total - sizes[i] * std::min(count, total)), total);
    }
  }
}

}  // namespace
}  // namespace hack
