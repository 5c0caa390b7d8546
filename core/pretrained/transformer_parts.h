#pragma once

// A vision transformer's tensors, in one form for all families. Includes LibTorch: for core/ only.

#include <optional>

#include "core/pretrained/frozen_network.h"
#include "core/pretrained/vision_transformer.h"

namespace hack {

// A linear layer or a norm.
struct Affine {
  at::Tensor weight;
  at::Tensor bias;

  Affine To(at::ScalarType type) const { return {weight.to(type), bias.to(type)}; }
};

// Any layer scale is folded into the linear layer before it.
struct BlockParts {
  Affine first_norm;
  Affine query;
  Affine key;
  Affine value;
  Affine mix;
  Affine second_norm;
  Affine widen;
  Affine narrow;
};

// What comes before the blocks.
struct StemParts {
  Affine patches;
  at::Tensor specials;   // (1, count, width): any class token, with its position, and any registers
  at::Tensor positions;  // (1, width, grid, grid)
  std::optional<Affine> norm;
};

// What comes after them.
struct TailParts {
  Affine norm;
  at::Tensor projection;  // may be undefined
  // SigLIP's: a block with no first norm, in which the probe alone asks.
  at::Tensor probe;
  std::optional<BlockParts> pooling;
};

// These give tensors of `type`, and throw Error if the weights do not fit the plan.
StemParts ReadStem(const TransformerPlan& plan, const NetworkSource& source, at::ScalarType type);
BlockParts ReadBlock(const TransformerPlan& plan, const NetworkSource& source, std::int64_t number,
                     at::ScalarType type);
TailParts ReadTail(const TransformerPlan& plan, const NetworkSource& source, at::ScalarType type);

}  // namespace hack
