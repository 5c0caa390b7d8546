#pragma once

// Includes LibTorch: for core/ only.

#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <vector>

namespace hack {

// Gives the publisher's tensor of this name, in float32 and on the network's device. Throws Error if there is
// none of this shape.
using SavedTensors = std::function<at::Tensor(const std::string& name, at::IntArrayRef shape)>;

// What a backbone's network is built from. It lasts only until the network is built.
struct NetworkSource {
  SavedTensors saved;
  int side = 0;                      // of the images, in pixels
  at::ScalarType type = at::kFloat;  // to compute in
  bool in_integers = false;          // where it can. Only on a CPU, with float32 around them
};

class FrozenNetwork {
 public:
  virtual ~FrozenNetwork() = default;
  // From normalised images (n, 3, side, side) to features (n, width), in the type that it was made with.
  // Thread-safe.
  virtual at::Tensor Forward(const at::Tensor& images) const = 0;

  // The same, and it fills `patches` with a tensor (n, patches, width) for each of kPatchLayers depths. Only
  // for an entry that has a patch size.
  virtual at::Tensor ForwardWithPatches(const at::Tensor& images, std::vector<at::Tensor>& patches) const {
    patches.clear();
    return Forward(images);
  }
};

}  // namespace hack
