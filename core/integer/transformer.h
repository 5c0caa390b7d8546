#pragma once

// A vision transformer for CPUs, whose products are in whole numbers: 8 bits in the linear layers, and 16 in
// attention. Each token has its own scales, so an image's result does not depend on any other image.
//
// Tokens lie along the lanes of a vector, and nothing is ever summed across lanes. The result is therefore
// the same to the last bit with AVX2 and AVX-512, and with VNNI or without.

#include <optional>
#include <span>
#include <vector>

#include "core/integer/matrix.h"
#include "core/integer/shape.h"

namespace hack {

struct BlockViews {
  LayerView first_norm;
  LayerView query;
  LayerView key;
  LayerView value;
  LayerView mix;
  LayerView second_norm;
  LayerView widen;  // for kSwiGlu, the gate's rows and then as many more
  LayerView narrow;
};

struct IntegerNorm {
  explicit IntegerNorm(const LayerView& view)
      : weight(view.weight.begin(), view.weight.end()), bias(view.bias.begin(), view.bias.end()) {}

  std::vector<float> weight;
  std::vector<float> bias;
};

struct IntegerBlock {
  // Some of the perceptron's hidden values. A slice stays in the cache, and has scales of its own.
  struct Slice {
    IntegerMatrix widen;
    IntegerMatrix gated;  // only for kSwiGlu
    IntegerMatrix narrow;
  };

  IntegerBlock(const TransformerShape& shape, const BlockViews& views);

  IntegerNorm first_norm;
  std::vector<IntegerMatrix> queries;  // these three have a matrix for each head
  std::vector<IntegerMatrix> keys;
  std::vector<IntegerMatrix> values;
  IntegerMatrix mix;
  IntegerNorm second_norm;
  std::vector<Slice> slices;
};

struct IntegerTransformer {
  TransformerShape shape;
  std::int64_t side = 0;  // of the images, in pixels
  IntegerMatrix patches;  // in shorts
  // A row for each token: the class token and any registers, and then each patch's position and bias.
  std::vector<float> starts;
  std::optional<IntegerNorm> first_norm;
  std::vector<IntegerBlock> blocks;
};

// Receives every token as it is after that many blocks, which are fewer than all.
struct TokenTap {
  std::int64_t blocks = 0;
  std::span<float> tokens;
};

struct IntegerPass {
  std::span<const float> planes;  // one normalised image
  std::span<float> tokens;        // receives the first tokens after the last block, as many as it holds
  bool may_use_vnni = true;
  std::span<const TokenTap> taps;
};

// Thread-safe.
void Transform(const IntegerTransformer& network, const IntegerPass& pass);

// Whether this CPU has the vector instructions that make it faster than float32.
bool CpuSuitsIntegers();

}  // namespace hack
