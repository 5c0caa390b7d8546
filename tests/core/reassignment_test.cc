#include <gmock/gmock.h>

#include <algorithm>

#include "core/geometry/packing.h"
#include "core/matching/pair_cost.h"
#include "core/matching/reassignment.h"

namespace hack {
namespace {

TEST(PairCost, IsTheDistancePlusLoyalty) {
  const Packing particles = Sunflower(50);
  for (const Point point : {Point{0, 0}, {0.3, -0.4}, {-0.99, 0}, particles[7]}) {
    for (const Point particle : particles) {
      const auto spot = [](Point at) { return Spot{static_cast<float>(at.x), static_cast<float>(at.y)}; };
      const double cost = PairCost(ImageSite(spot(point), 1.5), ParticleSite(spot(particle)), 2);
      EXPECT_NEAR(cost / kCostRange * kDearestPair,
                  Distance(point, particle) + 2 * std::pow(1.5 - Norm(particle), 2), 1e-5);
    }
  }
}

TEST(Reassignment, EachBatchGetsTheCheapestOfAllOrders) {
  constexpr int kBatchSize = 7;
  constexpr int kCount = 2 * kBatchSize + 1;
  Generator generator(3, "");
  const auto spots = [&] {
    std::vector<Spot> drawn(kCount);
    for (Spot& spot : drawn)
      spot = {static_cast<float>(generator.Uniform() - 0.5), static_cast<float>(generator.Uniform() - 0.5)};
    return drawn;
  };
  const std::vector<Spot> points = spots();
  const std::vector<Spot> first = spots();
  std::vector<float> norms(kCount);
  std::ranges::generate(norms, [&] { return static_cast<float>(generator.Uniform()); });
  const std::vector<std::int64_t> rows = generator.Permutation(kCount);

  std::vector<Spot> particles = first;
  const Reassignment reassignment{
      points.data(), norms.data(), particles.data(), rows.data(), kCount, kBatchSize, 2};
  for (int batch = 0; batch < reassignment.Batches(); ++batch) {
    ReassignBatch(reassignment, batch);
    const std::span own(reassignment.RowsOf(batch), reassignment.SizeOf(batch));
    const auto total = [&](const std::vector<Spot>& held, std::span<const std::int64_t> from) {
      double sum = 0;
      for (std::size_t i = 0; i < own.size(); ++i)
        sum += PairCost(ImageSite(points[own[i]], norms[own[i]]), ParticleSite(held[from[i]]), 2);
      return sum;
    };
    std::vector order(own.begin(), own.end());
    std::ranges::sort(order);
    double least = total(first, order);
    while (std::ranges::next_permutation(order).found) least = std::min(least, total(first, order));
    EXPECT_NEAR(total(particles, own), least, 1e-6 * least);
  }
  EXPECT_TRUE(std::ranges::is_permutation(particles, first, {}, &Spot::x, &Spot::x));
}

}  // namespace
}  // namespace hack
