#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/details/codes.h"
#include "core/encoders/safetensors.h"
#include "core/features/patches.h"

namespace hack {

// One picture's patches in their short form.
struct CodedPicture {
  int columns = 0;
  int rows = 0;
  std::array<Codes, kPatchLayers> layers;

  std::size_t size() const { return layers.front().size(); }
};

// Shortens a class's patches to the directions in which they vary most. Its products are of whole numbers, so
// a patch's code depends on nothing else. Thread-safe.
class Projection {
 public:
  // There is at least one picture.
  explicit Projection(std::span<const Patches> sample);
  // From what AddTo() gave, for patches of `width` values. Throws Error if that is damaged.
  Projection(const TensorViews& tensors, std::size_t width);
  void AddTo(TensorViews& tensors) const;  // they borrow from this

  CodedPicture Code(const Patches& patches, std::int32_t owner) const;

 private:
  // For each layer: a row of kCodeWidth for each value of a patch, and then the offsets and the scale.
  std::array<std::vector<float>, kPatchLayers> axes_;
  std::array<std::vector<float>, kPatchLayers> offsets_;
};

}  // namespace hack
