#include "core/neighbours/neighbours.h"

#include <gmock/gmock.h>

#include <numeric>

#include "core/neighbours/anchors.h"
#include "core/neighbours/class_means.h"
#include "core/neighbours/distances.h"
#include "tests/core/pictures.h"

namespace hack {
namespace {

constexpr FeatureShape kOddShape{.channels = 3, .side = 7};  // no multiple of a vector's length

double MeanDistanceByBruteForce(std::span<const std::uint8_t> query, const std::vector<Features>& banks,
                                int count) {
  std::vector<double> distances;
  for (const Features& bank : banks) {
    for (std::size_t row = 0; row < bank.size(); ++row) {
      double squares = 0;
      for (std::size_t i = 0; i < query.size(); ++i)
        squares += std::pow((query[i] - bank.row(row)[i]) / 255.0, 2);
      if (squares > 0) distances.push_back(std::sqrt(squares));
    }
  }
  std::ranges::sort(distances);
  return std::accumulate(distances.begin(), distances.begin() + count, 0.0) / count;
}

TEST(Distances, TheWidestRowsDoNotOverflow) {
  const std::vector<std::uint8_t> black(131072, 0);
  const std::vector<std::uint8_t> white(131072, 255);
  std::vector<double> out(1);
  SquaredDistances(black, white, black.size(), out);
  EXPECT_EQ(out[0], 131072.0 * 255 * 255);
}

TEST(Distances, FloatsMatchTheClosedForm) {
  std::vector<float> rows(std::size_t{5} * 37);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = std::floor(static_cast<float>(i) / 37);
  std::vector<double> out(5);
  SquaredDistances(std::vector<float>(37, 1), rows, 37, out);
  EXPECT_THAT(out, testing::ElementsAre(37, 0, 37, 4 * 37, 9 * 37));
}

TEST(Neighbours, AreTheSameToTheLastBitAloneAndInAnyBatch) {
  Generator generator(0, "vectors");
  Features vectors({.width = 75});
  for (int i = 0; i < 39; ++i) {
    std::vector<float> row(75);
    std::ranges::generate(row, [&] { return generator.Normal(); });
    vectors.Append(NumberedHash(i), BytesOf(row));
  }
  for (const Features& rows : {vectors, NoiseRows(kOddShape, 39, 0)}) {
    const Features bank = rows.Head(14);
    const std::vector<Neighbourhood> together = FindNeighbours(rows, bank);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      Features alone(rows.shape());
      alone.Append(rows, i);
      EXPECT_THAT(FindNeighbours(alone, bank)[0].distances(),
                  testing::ElementsAreArray(together[i].distances()));
    }
  }
}

TEST(Anchors, MatchBruteForceAndLeaveOutCopies) {
  const Features bank = NoiseRows(kOddShape, 41, 0);
  std::vector<Features> rivals{NoiseRows(kOddShape, 6, 100), NoiseRows(kOddShape, 23, 200)};
  rivals[0].Append(bank, 0);
  Features queries = NoiseRows(kOddShape, 3, 300);
  queries.Append(bank, 0);
  const std::vector<Anchors> anchors = MeasureAnchors(queries, bank, rivals);
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const double own = std::log(MeanDistanceByBruteForce(queries.row(i), {bank}, 10));
    EXPECT_NEAR(anchors[i].remoteness, own, 1e-6);
    EXPECT_NEAR(anchors[i].contrast, own - std::log(MeanDistanceByBruteForce(queries.row(i), rivals, 10)),
                1e-6);
  }
}

TEST(Anchors, ATinyClassUsesOneNeighbourFewerThanItHas) {
  const Features bank = NoiseRows(kOddShape, 4, 0);
  const Features stranger = NoiseRows(kOddShape, 1, 50);
  EXPECT_NEAR(FindNeighbours(bank, bank)[0].MeanDistance(), MeanDistanceByBruteForce(bank.row(0), {bank}, 3),
              1e-9);
  EXPECT_NEAR(FindNeighbours(stranger, bank)[0].MeanDistance(),
              MeanDistanceByBruteForce(stranger.row(0), {bank}, 3), 1e-9);
}

TEST(Anchors, ALoneImageHasFiniteOnes) {
  const Features lone = NoiseRows(kOddShape, 1, 0);
  const std::vector<Anchors> anchors = MeasureAnchors(lone, lone, {});
  EXPECT_TRUE(std::isfinite(anchors[0].remoteness));
  EXPECT_EQ(anchors[0].contrast, 0);
  EXPECT_GT(ScaleOf(anchors).deviation.remoteness, 0.1);
}

TEST(Anchors, ALargeClassIsScaledByItsOwnSpread) {
  std::vector<Anchors> members(2000, {3, 0});
  std::fill_n(members.begin(), 1000, Anchors{1, 0});
  const AnchorScale scale = ScaleOf(members);
  EXPECT_NEAR(scale.mean.remoteness, 2, 1e-6);
  EXPECT_NEAR(scale.deviation.remoteness, 1, 1e-3);
  EXPECT_GT(scale.deviation.contrast, 0);
}

TEST(ClassMeans, RivalsAreTheSixteenNearest) {
  ClassMeans means;
  for (int i = 0; i < 40; ++i) means.Add(std::vector{static_cast<float>(i), 0.0F});
  EXPECT_THAT(means.RivalsOf(20),
              testing::UnorderedElementsAre(12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28));
  EXPECT_THAT(means.Nearest(std::vector{7.2F, 5.0F}, 3), testing::ElementsAre(7, 8, 6));
}

}  // namespace
}  // namespace hack
