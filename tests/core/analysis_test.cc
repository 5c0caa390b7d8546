#include <gmock/gmock.h>

#include <algorithm>

#include "core/analysis/ranking.h"
#include "core/analysis/threshold.h"

namespace hack {
namespace {

std::vector<double> Spread(int count, double from, double to) {
  std::vector<double> norms(count);
  for (int i = 0; i < count; ++i) norms[i] = from + (to - from) * i / (count - 1);
  return norms;
}

TEST(Ranks, StartAtTheCentreAndKeepTiesInOrder) {
  EXPECT_THAT(Ranks(std::vector{2.0, 0.5, 2.0, 1.0}), testing::ElementsAre(3, 1, 4, 2));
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
  const std::vector<double> clean = Spread(1000, 0.1, 2.2);
  EXPECT_GT(OutlierThreshold(Percentiles(clean)), clean.back());
  for (const int bad : {10, 100, 400}) {
    std::vector<double> dirty = clean;
    dirty.insert(dirty.end(), bad, 3.2);
    const double threshold = OutlierThreshold(Percentiles(dirty));
    EXPECT_EQ(std::ranges::count_if(dirty, [&](double norm) { return norm > threshold; }), bad);
  }
}

TEST(OutlierThreshold, GivesAVariedClassMoreRoom) {
  EXPECT_GT(OutlierThreshold(Percentiles(Spread(100, 0.5, 2.4))),
            OutlierThreshold(Percentiles(Spread(100, 0.5, 2.0))));
}

}  // namespace
}  // namespace hack
