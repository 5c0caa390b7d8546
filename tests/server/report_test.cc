#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "server/report/sample.h"
#include "server/report/sectors.h"

namespace hack {
namespace {

TEST(FairShare, SmallNeedsAreMetAndTheRestSplitWhatIsLeft) {
  EXPECT_EQ(FairShare({500, 10, 90, 700}, 400), 150);
  EXPECT_EQ(FairShare({100, 100}, 50), 25);
  EXPECT_GE(FairShare({100, 200}, 300), 200);
}

TEST(Prioritise, BothEndsAndAllThatIsFlaggedComeBeforeTheMiddle) {
  std::vector<ImageRecord> images(200);
  for (int i = 0; i < 200; ++i)
    images[i] = {.path = std::to_string(i), .results = {.rank = i + 1, .norm = i / 10.0}, .threshold = 18.95};
  images[50].results.suggested_class = "other";
  images[61].results.duplicate_of = "60";
  images[70].results.findings = "blurry";
  const auto [order, extremes, ends] = Prioritise(images, {"60"});
  const std::span all(order);
  EXPECT_THAT(all.first(extremes),
              testing::UnorderedElementsAreArray({0,  1,   2,   3,   4,   5,   6,   7,   50,  60,  61,
                                                  70, 190, 191, 192, 193, 194, 195, 196, 197, 198, 199}));
  EXPECT_EQ(ends, 16);
  EXPECT_EQ(std::set(order.begin(), order.end()).size(), 200);
  const auto next = all.subspan(extremes, 40);
  EXPECT_NEAR(std::reduce(next.begin(), next.end(), 0.0) / 40, 100, 25);
}

TEST(Prioritise, EachKindKeepsItsOwnEnds) {
  std::vector<ImageRecord> images(200);
  for (int i = 0; i < 200; ++i) images[i] = {.results = {.rank = i + 1, .kind = i == 100 ? 2 : 1}};
  const auto [order, extremes, ends] = Prioritise(images, {});
  EXPECT_THAT(std::span(order).first(extremes), testing::AllOf(testing::SizeIs(17), testing::Contains(100)));
}

TEST(Sectors, MeetMidwayAndCoverTheDisk) {
  const auto at = [](double angle, int kind) {
    return ImageRecord{.results = ResultsAt({{std::cos(angle) / 2, std::sin(angle) / 2}, angle, kind}),
                       .threshold = 4};
  };
  const auto near = [](double angle) { return testing::DoubleNear(angle, 1e-5); };
  EXPECT_THAT(SectorsOf(std::vector{at(5, 2), at(1, 1), at(2, 1), at(3.6, 2)}),
              testing::ElementsAre(testing::FieldsAre(1, 0, near(2.8), 2, 0),
                                   testing::FieldsAre(2, near(2.8), near(6.28319), 2, 1)));
  EXPECT_THAT(SectorsOf(std::vector{at(1, 0)}), testing::IsEmpty());
}

}  // namespace
}  // namespace hack
