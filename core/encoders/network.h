#pragma once

// Includes LibTorch: for core/ only.

#include <memory>
#include <span>

#include "core/encoders/trunks.h"
#include "core/neighbours/anchors.h"

namespace hack {

// Images and their anchors, row for row, on one device. Pixels stay 8-bit until a network takes them.
struct Batch {
  at::Tensor inputs;
  at::Tensor anchors;

  // With no anchors, as for the paper recipe, they are zeros. On the CPU the batch borrows `features`.
  static Batch Of(const Features& features, std::span<const Anchors> anchors, at::Device device);

  Batch Rows(std::span<const std::int64_t> rows) const;
  Batch Slice(std::int64_t begin, std::int64_t end) const;
  Batch Join(const Batch& other) const;
  at::Tensor Values() const;  // the inputs as float32, pixels in [0, 1]
  std::int64_t size() const { return inputs.size(0); }
};

// One class's encoder: a trunk, then the recipe's head.
//
// The anchored head gives radius and direction apart, so an image of unclear direction does not fall to
// the centre. Its radius rises with both anchors, and the trunk can lower it only by a bounded amount: an
// image far from all that was seen lands on the rim, whatever the trunk makes of it.
class Network {
 public:
  Network(const EncoderSpec& spec, Weights& weights);

  // Both come before training.
  void Adapt(const Batch& members, Generator& generator);
  void SetAnchorScale(const AnchorScale& scale);

  // Tangent vectors at the origin, (n, 2): float32 in training, and float64 in inference, where a far
  // image's length would otherwise lose the digits that scores are compared to.
  at::Tensor Tangents(const Batch& batch, Mode mode) const;

 private:
  std::unique_ptr<Trunk> trunk_;
  Linear head_;
  // Undefined for the paper recipe.
  at::Tensor remoteness_slope_;
  at::Tensor contrast_slope_;
  at::Tensor anchor_mean_;
  at::Tensor anchor_deviation_;
};

}  // namespace hack
