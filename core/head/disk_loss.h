#pragma once

// The loss of both recipes and its gradient, row by row, on either device.

#include <cmath>
#include <cstdint>

#include "core/geometry/spot.h"
#include "core/head/polar_head.h"

namespace hack {

inline constexpr float kHingeWeight = 0.5F;
inline constexpr float kLeastRatio = 1e-12F;  // keeps the gradient finite where two points meet

// One step's rows: `members` images of the class, then negatives. All the memory is on one device.
struct LossRows {
  const float* outputs;      // the network's
  const std::int64_t* rows;  // where each is in the three tables below
  const float* anchors;      // standardised; null for the paper recipe
  Spot* points;
  const Spot* particles;
  int count;
  int members;
  float farthest_radius;
  float rim_norm;

  HACK_PORTABLE std::int64_t Width() const { return anchors == nullptr ? kLift : kHeadColumns; }
  HACK_PORTABLE const float* AnchorsOf(int i) const {
    return anchors == nullptr ? nullptr : anchors + 2 * rows[i];
  }
  HACK_PORTABLE float RadiusAt(float length) const {
    const float radius = std::tanh(length);
    return radius > farthest_radius ? farthest_radius : radius;
  }
};

HACK_PORTABLE float Sigmoid(float value) { return 1 / (1 + std::exp(-value)); }

// Records where member `i` lies.
HACK_PORTABLE void PlaceRow(const LossRows& step, int i) {
  const Polar<float> head = ReadHead(step.outputs + i * step.Width(), step.AnchorsOf(i));
  const float radius = step.RadiusAt(head.length);
  step.points[step.rows[i]] = {radius * head.x, radius * head.y};
}

// The gradient at `u` of its distance from `v`. The Riemannian one has the inverse of the metric as a factor.
HACK_PORTABLE Spot Pull(Spot u, Spot v, bool riemannian) {
  const Spot apart{u.x - v.x, u.y - v.y};
  const float room_u = 1 - SquaredLength(u);
  const float room = room_u * (1 - SquaredLength(v));
  const float ratio = SquaredLength(apart) / room + kLeastRatio;
  const float scale = (riemannian ? room_u * room_u / 4 : 1) * 2 / (room * std::sqrt(ratio * (1 + ratio)));
  const float outward = SquaredLength(apart) / room_u;
  return {scale * (apart.x + u.x * outward), scale * (apart.y + u.y * outward)};
}

// Fills row `i` of `gradients`, which has the shape of the outputs.
HACK_PORTABLE void DifferentiateRow(const LossRows& step, int i, float* gradients) {
  const float* const outputs = step.outputs + i * step.Width();
  const float* const anchors = step.AnchorsOf(i);
  const Polar<float> head = ReadHead(outputs, anchors);
  float by_length = 0;
  Spot by_direction{0, 0};
  if (i < step.members) {
    const float radius = step.RadiusAt(head.length);
    const Spot pull =
        Pull({radius * head.x, radius * head.y}, step.particles[step.rows[i]], anchors == nullptr);
    const float along = pull.x * head.x + pull.y * head.y;
    const float share = 1 / static_cast<float>(step.members);
    by_length = radius < step.farthest_radius ? share * along * (1 - radius * radius) : 0;
    const float turn = share * radius / head.spread;
    by_direction = {turn * (pull.x - along * head.x), turn * (pull.y - along * head.y)};
  } else if (2 * head.length < step.rim_norm) {
    by_length = -2 * kHingeWeight / static_cast<float>(step.count - step.members);
  }

  float* const out = gradients + i * step.Width();
  out[kAlongX] = by_direction.x + (anchors == nullptr ? by_length * head.x : 0);
  out[kAlongY] = by_direction.y + (anchors == nullptr ? by_length * head.y : 0);
  if (anchors == nullptr) return;
  const float by_height = by_length * Sigmoid(head.height);
  out[kLift] = by_height * Sigmoid(outputs[kLift]);
  out[kRemotenessSlope] = by_height * anchors[0] * Sigmoid(outputs[kRemotenessSlope]);
  out[kContrastSlope] = by_height * anchors[1] * Sigmoid(outputs[kContrastSlope]);
}

}  // namespace hack
