#include "core/selection/folding.h"

#include <gmock/gmock.h>

#include <numeric>

#include "core/random/generator.h"

namespace hack {
namespace {

// Folding is linear, so what it does to a length it does to a distance. With no signs, the offset would add
// up.
TEST(Folding, KeepsTheLengthOfAWideVector) {
  Generator generator(0, "wide");
  std::vector<float> wide(10'000);
  for (float& value : wide) value = static_cast<float>(1 + generator.Normal());
  const std::vector<float> folded = Folded(BytesOf(wide), {.width = 10'000});
  const auto square = [](const auto& row) {
    return std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
  };
  EXPECT_EQ(folded.size(), 1024);
  EXPECT_NEAR(square(folded) / square(wide), 1, 0.15);  // over three deviations, of sqrt(2 / 1024) each
}

TEST(Folding, AveragesEachPlaneInBlocks) {
  constexpr FeatureShape kShape{.channels = 3, .side = 40};
  std::vector<std::uint8_t> planes(kShape.RowBytes());
  std::fill_n(planes.begin() + 40 * 40, 20 * 40, 255);
  std::vector<float> expected(3 * 16 * 16);
  std::fill_n(expected.begin() + 16 * 16, 8 * 16, 1);
  EXPECT_EQ(Folded(planes, kShape), expected);
}

}  // namespace
}  // namespace hack
