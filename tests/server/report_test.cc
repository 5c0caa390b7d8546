#include <gmock/gmock.h>

#include <numeric>

#include "server/report/sample.h"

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
    images[i] = {
        .path = std::to_string(i), .rank = i + 1, .placement = {.norm = i / 10.0}, .threshold = 18.95};
  images[50].suggested_class = "other";
  images[61].duplicate_of = "60";
  const auto [order, extremes] = Prioritise(images, {"60"});
  const std::span all(order);
  EXPECT_THAT(all.first(extremes),
              testing::UnorderedElementsAreArray(
                  {0, 1, 2, 3, 4, 5, 6, 7, 50, 60, 61, 190, 191, 192, 193, 194, 195, 196, 197, 198, 199}));
  EXPECT_EQ(std::set(order.begin(), order.end()).size(), 200);
  const auto next = all.subspan(extremes, 40);
  EXPECT_NEAR(std::reduce(next.begin(), next.end(), 0.0) / 40, 100, 25);
}

}  // namespace
}  // namespace hack
