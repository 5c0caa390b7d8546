#pragma once

// Includes LibTorch: for core/ only.

#include <cstdint>
#include <memory>

#include "core/encoders/encoder_spec.h"
#include "core/encoders/layers.h"

namespace hack {

// The part of an encoder that turns a batch of inputs into width() features each.
class Trunk {
 public:
  virtual ~Trunk() = default;
  // Sets what the trunk takes from its class's data and does not learn.
  virtual void Adapt(const at::Tensor& /*sample*/, Generator& /*generator*/) {}
  virtual at::Tensor Forward(const at::Tensor& inputs, Mode mode) const = 0;
  virtual std::int64_t width() const = 0;
};

std::unique_ptr<Trunk> MakeTrunk(const EncoderSpec& spec, Weights& weights);

}  // namespace hack
