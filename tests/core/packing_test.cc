#include "core/geometry/packing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hack {
namespace {

// Equation 3 as the paper writes it, over all pairs.
double PublishedRepulsion(const Packing& particles) {
  const double reach = 2 * ParticleRadius(particles.size());
  const double k = kRepulsionPower;
  double total = 0;
  for (std::size_t i = 0; i < particles.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double gap = reach - std::max(0.0, reach - Distance(particles[i], particles[j]));
      total += (std::pow(gap, -k) - std::pow(reach, -k)) * std::pow(reach, k + 1) / k;
    }
  }
  return total;
}

double RepulsionEach(const Packing& particles) {
  return Repulsion(particles) / static_cast<double>(particles.size()) /
         (2 * ParticleRadius(particles.size()));
}

double CircleArea(double radius) { return 2 * std::numbers::pi * (std::cosh(radius) - 1); }

TEST(Packing, ParticlesShareTheArea) {
  EXPECT_NEAR(500 * CircleArea(ParticleRadius(500)), CircleArea(std::log(1.76 / 0.24)), 1e-9);
}

TEST(Packing, NeighbourListsMissNoPair) {
  Generator generator(3, "");
  for (const std::size_t count : {2, 7, 60, 700}) {
    const Packing particles = RandomStart(count, generator);
    EXPECT_NEAR(Repulsion(particles), PublishedRepulsion(particles), 1e-9 * (1 + Repulsion(particles)))
        << count;
  }
}

TEST(Packing, DescentLowersTheSunflowersRepulsion) {
  EXPECT_NEAR(RepulsionEach(Sunflower(6000)), 0.23, 0.01);
  EXPECT_LT(RepulsionEach(Pack(6000)), 0.14);
}

TEST(Packing, ThePapersRandomStartSettlesToo) {
  Generator generator(4, "");
  const Packing start = RandomStart(300, generator);
  EXPECT_GT(RepulsionEach(start), 1);
  EXPECT_LT(RepulsionEach(Relax(start, 1000)), RepulsionEach(Sunflower(300)));
}

TEST(Packing, EveryCountStaysInsideOrderedAndApart) {
  for (const std::size_t count : {1, 2, 3, 10, 64, 1000}) {
    const Packing particles = Pack(count);
    ASSERT_EQ(particles.size(), count);
    EXPECT_TRUE(std::ranges::is_sorted(particles, {}, &Point::SquaredLength));
    EXPECT_LE(std::sqrt(particles.back().SquaredLength()), kPackingRadius + 1e-12) << count;
    double closest = INFINITY;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < i; ++j) closest = std::min(closest, Distance(particles[i], particles[j]));
    }
    EXPECT_GT(closest, 0.7 * 2 * ParticleRadius(count)) << count;
  }
}

TEST(Packing, NoCountLeavesOverAQuarterTiedAtTheBoundary) {
  for (const std::size_t count : {8, 31, 200, 499, 500, 2000}) {
    const Packing particles = Pack(count);
    const double edge = Norm(particles.back()) - 0.001;
    EXPECT_LE(std::ranges::count_if(particles, [&](Point particle) { return Norm(particle) > edge; }),
              count / 4)
        << count;
  }
}

TEST(Packing, DensityIsEven) {
  const Packing particles = Pack(4000);
  const auto within = std::ranges::count_if(particles, [](Point particle) { return Norm(particle) < 1.4; });
  EXPECT_NEAR(static_cast<double>(within) / 4000, CircleArea(1.4) / CircleArea(Norm({kPackingRadius, 0})),
              0.02);
}

}  // namespace
}  // namespace hack
