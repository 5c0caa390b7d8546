#include "core/geometry/disk.h"

#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include "core/head/disk_loss.h"
#include "core/random/generator.h"

namespace hack {
namespace {

Point RandomPoint(Generator& generator) { return ExpMap({generator.Normal(), generator.Normal()}).point; }

TEST(Disk, DistanceEqualsTheArcoshForm) {
  Generator generator(1, "");
  for (int i = 0; i < 200; ++i) {
    const Point u = RandomPoint(generator);
    const Point v = RandomPoint(generator);
    const double gap = std::pow(std::hypot(u.x - v.x, u.y - v.y), 2);
    EXPECT_NEAR(Distance(u, v), std::acosh(1 + 2 * gap / ((1 - u.SquaredLength()) * (1 - v.SquaredLength()))),
                1e-9);
  }
}

TEST(Disk, DistanceIsAMetricThatMobiusMapsKeep) {
  Generator generator(2, "");
  const auto moved = [](Point point) {
    const std::complex<double> z(point.x, point.y);
    const std::complex<double> centre(0.3, -0.4);
    const std::complex<double> image = (z - centre) / (1.0 - std::conj(centre) * z);
    return Point{image.real(), image.imag()};
  };
  for (int i = 0; i < 200; ++i) {
    const Point u = RandomPoint(generator);
    const Point v = RandomPoint(generator);
    const Point w = RandomPoint(generator);
    EXPECT_DOUBLE_EQ(Distance(u, v), Distance(v, u));
    EXPECT_LE(Distance(u, w), Distance(u, v) + Distance(v, w) + 1e-9);
    EXPECT_NEAR(Distance(moved(u), moved(v)), Distance(u, v), 1e-8);
  }
}

TEST(Disk, DistanceKeepsItsDigitsNearZero) { EXPECT_NEAR(Distance({0, 0}, {1e-12, 0}), 2e-12, 1e-24); }

TEST(Disk, GradientMatchesFiniteDifferences) {
  const Point u{0.5, -0.3};
  const Point v{-0.1, 0.6};
  const double step = 1e-6;
  const Spot gradient = Pull({0.5F, -0.3F}, {-0.1F, 0.6F}, /*riemannian=*/false);
  EXPECT_NEAR(gradient.x, (Distance({u.x + step, u.y}, v) - Distance({u.x - step, u.y}, v)) / (2 * step),
              1e-5);
  EXPECT_NEAR(gradient.y, (Distance({u.x, u.y + step}, v) - Distance({u.x, u.y - step}, v)) / (2 * step),
              1e-5);
  EXPECT_EQ(SquaredLength(Pull({0.5F, 0}, {0.5F, 0}, /*riemannian=*/false)), 0);
}

TEST(Disk, ExpMapGoesTwiceTheTangentsLength) {
  const Placement placed = ExpMap({0.3, 0.4});
  EXPECT_DOUBLE_EQ(placed.norm, 1);
  EXPECT_NEAR(Norm(placed.point), 1, 1e-12);
  EXPECT_NEAR(placed.point.x, std::tanh(0.5) * 0.6, 1e-12);
  EXPECT_EQ(ExpMap({0, 0}), Placement{});
}

TEST(Disk, FarPointsStayInsideAndKeepTheirOrder) {
  EXPECT_LT(ExpMap({50, 0}).point.x, 1);
  EXPECT_LT(ExpMap({50, 0}).norm, ExpMap({51, 0}).norm);
}

}  // namespace
}  // namespace hack
