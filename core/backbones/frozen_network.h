#pragma once

// Includes LibTorch: for core/ only.

#include <memory>

#include "core/encoders/weights.h"

namespace hack {

class FrozenNetwork {
 public:
  virtual ~FrozenNetwork() = default;
  // From normalised images (n, 3, side, side) to features (n, width), in the type that it was made with.
  virtual at::Tensor Forward(const at::Tensor& images) const = 0;
};

// facebook/dinov2-small: the class token after the last norm.
std::unique_ptr<FrozenNetwork> MakeDinov2Small(Weights& weights, int side, at::ScalarType type);

// timm/resnet18.a1_in1k: the last feature map, pooled.
std::unique_ptr<FrozenNetwork> MakeResNet18(Weights& weights, at::ScalarType type);

}  // namespace hack
