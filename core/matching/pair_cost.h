#pragma once

// What it costs to give an image a particle. Written without branches or library calls, so that it
// vectorises.

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/geometry/spot.h"
#include "core/matching/costs.h"

namespace hack {

// Past the rim's distance from any particle, 14.2, plus the most that loyalty adds.
inline constexpr float kDearestPair = 32;

struct Site {
  float x;
  float y;
  float crowding;  // 1 / (1 - x² - y²)
  float norm;      // a particle's own, or that of the particle that an image started with
};

HACK_PORTABLE Site ImageSite(Spot point, float starting_norm) {
  return {point.x, point.y, 1 / (1 - SquaredLength(point)), starting_norm};
}

HACK_PORTABLE Site ParticleSite(Spot particle) {
  return ImageSite(particle, 2 * std::atanh(std::sqrt(SquaredLength(particle))));
}

// Of a value of at least 1: a power of two is taken out, and the rest is twice a short series of artanh.
HACK_PORTABLE float Logarithm(float value) {
  constexpr std::int32_t kRootOfHalf = 0x3f3504f3;
  std::int32_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  const std::int32_t exponent = ((bits & INT32_MAX) - kRootOfHalf) >> 23;
  bits = (bits & INT32_MAX) - exponent * (1 << 23);
  std::memcpy(&value, &bits, sizeof(bits));
  const float s = (value - 1) / (value + 1);
  const float t = s * s;
  const float series = 2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7)));
  return static_cast<float>(exponent) * 0.69314718F + s * series;
}

// It stays in range for a point that is not finite, so a diverged class cannot hang the solver.
HACK_PORTABLE std::int32_t PairCost(Site image, Site particle, float loyalty) {
  const float ratio =
      SquaredLength({image.x - particle.x, image.y - particle.y}) * image.crowding * particle.crowding;
  const float distance = Logarithm(1 + 2 * (ratio + std::sqrt(ratio * (ratio + 1))));
  const float drift = image.norm - particle.norm;
  const float share = std::fabs(distance + loyalty * drift * drift) / kDearestPair;
  return AsCost(share < 1 ? share : 1);
}

}  // namespace hack
