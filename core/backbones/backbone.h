#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/device.h"
#include "core/encoders/encoder_spec.h"
#include "core/features/patches.h"

namespace hack {

// Runs one of core/pretrained/'s networks, to turn images into vectors of unit length. On a device that lacks
// the spec's precision it computes in float32. Thread-safe.
class Backbone {
 public:
  // `safetensors` is the publisher's file. Throws Error if it is not this architecture's. `parts` divides the
  // usual batch, to save memory.
  Backbone(const EncoderSpec& spec, std::string_view safetensors, const Device& device, int parts = 1);
  ~Backbone();

  // From rows of spec.InputShape() to rows of spec.RowShape(), with the same hashes.
  Features Embed(const Features& images) const;

  // The same, in batches of one size, with the last one padded. Libraries choose their arithmetic by a
  // batch's size, and training magnifies the last digit, so this is what makes it repeatable. On a GPU,
  // Embed() pads too: in half precision an image's norm would show which batch it came in.
  Features EmbedRepeatably(const Features& images) const;

  // As EmbedRepeatably(), and it gives each image's patches too, which name no picture's size. These two are
  // only for a backbone that has patches.
  Features Embed(const Features& images, std::vector<Patches>& patches) const;

  // The patches of the whole picture. On a CPU, those of one tile are what Embed() gives, to the last digit.
  Patches PatchesOf(const Tiles& tiles) const;

  std::size_t batch_size() const { return batch_size_; }

 private:
  struct Loaded;

  Features Run(const Features& images, bool padded, std::vector<Patches>* patches = nullptr) const;

  EncoderSpec spec_;
  Device device_;
  std::size_t batch_size_;
  std::unique_ptr<const Loaded> loaded_;
};

// A file that can stand for the publisher's when only the speed matters. It is the same every time.
std::string RandomWeights(const BackboneEntry& backbone);

}  // namespace hack
