#include <gmock/gmock.h>

#include <algorithm>

#include "core/analysis/originals.h"
#include "core/analysis/ranking.h"
#include "core/analysis/threshold.h"

namespace hack {
namespace {

std::vector<double> EvenSteps(int count, double from, double to) {
  std::vector<double> norms(count);
  for (int i = 0; i < count; ++i) norms[i] = from + (to - from) * i / (count - 1);
  return norms;
}

TEST(Ranks, StartAtTheCentreAndKeepTiesInOrder) {
  EXPECT_THAT(Ranks(std::vector{2.0, 0.5, 2.0, 1.0}), testing::ElementsAre(3, 1, 4, 2));
}

TEST(RankClass, KeepsEachImageInItsPlace) {
  const std::vector<Placement> placements{{{0.5, 0.1}, 2.0}, {{0.1, 0.2}, 0.5, 3}};
  EXPECT_THAT(RankClass(placements),
              testing::ElementsAre(
                  Results{.rank = 2, .typicality = 0.25, .norm = 2, .x = 0.5, .y = 0.1},
                  Results{.rank = 1, .typicality = 0.75, .norm = 0.5, .x = 0.1, .y = 0.2, .kind = 3}));
}

TEST(MarkDuplicates, ChoosesByFilingThenLeaderThenNormThenPath) {
  // Each is worse than the one before it in one way, and better in the ways that count for less.
  std::vector<Copy> wanted{{"éé", {1}, CopyKind::kExact, {.norm = 2}},
                           {"abc", {1}, CopyKind::kExact, {.norm = 2}},
                           {"b", {1}, CopyKind::kExact, {.norm = 3}},
                           {"c", {2}, CopyKind::kNear, {.norm = 1}},
                           {"d", {1}, CopyKind::kExact, {.norm = 0, .suggested_class = "other"}}};
  for (; wanted.size() > 1; wanted.erase(wanted.begin())) {
    std::vector<Copy> group(wanted.rbegin(), wanted.rend());
    MarkDuplicates(group);
    const Copy& original = group.back();
    EXPECT_EQ(original.results, wanted.front().results);
    for (const Copy& copy : std::span(group).first(group.size() - 1)) {
      EXPECT_EQ(copy.results.findings, "copy");
      EXPECT_EQ(copy.results.duplicate_of, original.path);
      EXPECT_EQ(copy.results.duplicate_kind, copy.path == "c" || original.path == "c" ? "near" : "exact");
    }
  }
}

TEST(Percentiles, TypicalityIsTheShareFartherOut) {
  const Percentiles percentiles({4, 1, 3, 2});
  EXPECT_EQ(percentiles.Typicality(0.5), 1);
  EXPECT_EQ(percentiles.Typicality(2.5), 0.5);
  EXPECT_EQ(percentiles.Typicality(9), 0);
  EXPECT_EQ(percentiles.Typicality(1), 0.875);
  EXPECT_EQ(percentiles.Typicality(1 + 1e-6), 0.875);
  EXPECT_EQ(percentiles.Quantile(0.5), 2.5);
  EXPECT_EQ(percentiles.Quantile(1), 4);
}

TEST(Percentiles, ALoneImageIsHalfTypical) { EXPECT_EQ(Percentiles({1.3}).Typicality(1.3), 0.5); }

TEST(OutlierThreshold, FlagsNoneOfACleanClassAndAllOfItsDirt) {
  const std::vector<double> clean = EvenSteps(1000, 0.1, 2.2);
  EXPECT_GT(OutlierThreshold(Percentiles(clean)), clean.back());
  for (const int bad : {10, 100, 400}) {
    std::vector<double> dirty = clean;
    dirty.insert(dirty.end(), bad, 3.2);
    const double threshold = OutlierThreshold(Percentiles(dirty));
    EXPECT_EQ(std::ranges::count_if(dirty, [&](double norm) { return norm > threshold; }), bad);
  }
}

TEST(OutlierThreshold, GivesAVariedClassMoreRoom) {
  EXPECT_GT(OutlierThreshold(Percentiles(EvenSteps(100, 0.5, 2.4))),
            OutlierThreshold(Percentiles(EvenSteps(100, 0.5, 2.0))));
}

}  // namespace
}  // namespace hack
