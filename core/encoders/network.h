#pragma once

// Includes LibTorch: for core/ only.

#include <memory>
#include <span>
#include <vector>

#include "core/encoders/trunks.h"
#include "core/geometry/disk.h"
#include "core/neighbours/anchors.h"

namespace hack {

// A tensor on the CPU that borrows `features`. Pixels stay 8-bit until a network takes them.
at::Tensor InputsOf(const Features& features);

// As float32, with pixels in [0, 1].
at::Tensor ValuesOf(const at::Tensor& inputs);

// One class's encoder: a trunk, then the recipe's head, which core/head/polar_head.h describes.
class Network {
 public:
  static constexpr int kDiskDimensions = 2;

  // The head gives a direction of `dimensions` values. Only experiments ask for more than the disk has, and
  // they read Outputs() themselves.
  Network(const EncoderSpec& spec, Weights& weights, int dimensions = kDiskDimensions);

  // Both come before training.
  void Adapt(const at::Tensor& members, Generator& generator);
  void SetAnchorScale(const AnchorScale& scale);

  // (n, 2) in float64, on the CPU.
  at::Tensor Standardised(std::span<const Anchors> anchors) const;

  // A row of HeadColumn for each input.
  at::Tensor Outputs(const at::Tensor& inputs, Mode mode) const;

  // Tangent vectors at the origin. The head works in float64 here, or a far image's length would lose the
  // digits that scores are compared to. `anchors` is empty for the paper recipe. A bearing takes the place of
  // the head's direction.
  std::vector<Point> Tangents(const at::Tensor& inputs, std::span<const Anchors> anchors) const;

 private:
  std::unique_ptr<Trunk> trunk_;
  Linear head_;
  // Undefined for the paper recipe.
  at::Tensor remoteness_slope_;
  at::Tensor contrast_slope_;
  at::Tensor anchor_mean_;
  at::Tensor anchor_deviation_;
  AnchorScale scale_;  // the last two, on the host
};

}  // namespace hack
