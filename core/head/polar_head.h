#pragma once

// How a network's outputs become a tangent vector, on either device.
//
// The paper's head gives the vector itself. The anchored head gives radius and direction apart, so an image
// of unclear direction does not fall to the centre. Its radius rises with both anchors, and the trunk can
// lower it only by a bounded amount: an image far from all that was seen lands on the rim, whatever the trunk
// makes of it.

#include <cmath>

#include "core/device/portable.h"

namespace hack {

// The columns of the outputs. The paper's head has only the first two.
enum HeadColumn : unsigned char { kAlongX, kAlongY, kLift, kRemotenessSlope, kContrastSlope, kHeadColumns };

inline constexpr float kMostLowering = 0.7F;
inline constexpr float kLeastSpread = 1e-9F;

template <typename Real>
HACK_PORTABLE Real Softplus(Real value) {
  return value > 30 ? value : std::log1p(std::exp(value));
}

template <typename Real>
struct Polar {
  Real x;  // the direction
  Real y;
  Real length;
  Real spread;  // the length of the outputs that gave the direction
  Real height;  // the anchored length, before its softplus
};

// `anchors` is the image's two, standardised, or null for the paper's head.
template <typename Real>
HACK_PORTABLE Polar<Real> ReadHead(const float* outputs, const Real* anchors) {
  const Real x = outputs[kAlongX];
  const Real y = outputs[kAlongY];
  const Real size = std::sqrt(x * x + y * y);
  const Real spread = size < kLeastSpread ? kLeastSpread : size;
  if (anchors == nullptr) return {x / spread, y / spread, spread, spread, 0};
  const Real height = Softplus<Real>(outputs[kLift]) - kMostLowering +
                      anchors[0] * Softplus<Real>(outputs[kRemotenessSlope]) +
                      anchors[1] * Softplus<Real>(outputs[kContrastSlope]);
  return {x / spread, y / spread, Softplus(height), spread, height};
}

}  // namespace hack
