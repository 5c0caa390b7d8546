#include "core/matching/assignment.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random/generator.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

double TotalCost(const std::vector<float>& costs, const Assignment& assignment) {
  double total = 0;
  for (std::size_t row = 0; row < assignment.size(); ++row)
    total += costs[row * assignment.size() + assignment[row]];
  return total;
}

Assignment Identity(std::size_t size) {
  Assignment identity(size);
  std::iota(identity.begin(), identity.end(), 0);
  return identity;
}

double LeastCostByBruteForce(const std::vector<float>& costs, std::size_t size) {
  Assignment trial = Identity(size);
  double least = TotalCost(costs, trial);
  while (std::ranges::next_permutation(trial).found) least = std::min(least, TotalCost(costs, trial));
  return least;
}

TEST(Assignment, MatchesBruteForceWithAndWithoutTies) {
  Generator generator(5, "");
  for (int trial = 0; trial < 280; ++trial) {
    const std::size_t size = 1 + trial % 7;
    std::vector<float> costs(size * size);
    std::ranges::generate(
        costs, [&] { return trial % 2 == 0 ? generator.Normal() : std::floor(3 * generator.Uniform()); });
    const Assignment found = SolveAssignment(costs, size);
    ASSERT_TRUE(std::ranges::is_permutation(found, Identity(size)));
    EXPECT_NEAR(TotalCost(costs, found), LeastCostByBruteForce(costs, size), 1e-9);
  }
}

// On a line, squared distance is least when both sets are matched in order.
TEST(Assignment, FindsTheKnownOptimumOfALargeProblem) {
  constexpr std::size_t kSize = 301;
  Generator generator(6, "");
  const std::vector<std::int64_t> places = generator.Permutation(kSize);
  std::vector<float> costs;
  for (const std::int64_t place : places) {
    for (std::size_t column = 0; column < kSize; ++column) {
      costs.push_back(
          static_cast<float>(std::pow(static_cast<double>(place) - 2.0 * static_cast<double>(column), 2)));
    }
  }
  EXPECT_THAT(SolveAssignment(costs, kSize), testing::ElementsAreArray(places));
}

TEST(Assignment, TakesNothing) { EXPECT_TRUE(SolveAssignment({}, 0).empty()); }

TEST(Assignment, RefusesBadMatrices) {
  EXPECT_THAT([] { SolveAssignment(std::vector<float>{0, 1, NAN, 2}, 2); }, ThrowsError("not finite"));
  EXPECT_THAT([] { SolveAssignment(std::vector<float>{0, 1, 2}, 2); }, ThrowsError("not square"));
}

}  // namespace
}  // namespace hack
