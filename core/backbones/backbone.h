#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "core/device/device.h"
#include "core/encoders/encoder_spec.h"

namespace hack {

class FrozenNetwork;

// Runs one of core/pretrained/'s networks, to turn images into vectors of unit length. Thread-safe.
class Backbone {
 public:
  // `safetensors` is the publisher's file. Throws Error if it is not this architecture's.
  Backbone(const EncoderSpec& spec, std::string_view safetensors, const Device& device);
  ~Backbone();

  // From rows of spec.InputShape() to rows of spec.RowShape(), with the same hashes.
  Features Embed(const Features& images) const;

  // The same, in batches of one size, with the last one padded. Libraries choose their arithmetic by a
  // batch's size, and training magnifies the last digit, so this is what makes it repeatable.
  Features EmbedRepeatably(const Features& images) const;

  std::size_t batch_size() const { return batch_size_; }

 private:
  Features Embed(const Features& images, bool padded) const;

  EncoderSpec spec_;
  Device device_;
  std::size_t batch_size_;
  std::unique_ptr<const FrozenNetwork> network_;
};

}  // namespace hack
