#pragma once

// ResNet. Its features are the last feature map, averaged over the image.

#include <cstdint>
#include <vector>

#include "core/pretrained/registry.h"

namespace hack {

struct ResidualPlan {
  bool is_from_timm = false;  // or else its tensors are named as Hugging Face's transformers saves them
  std::vector<std::int64_t> depths;  // the blocks of each stage
  std::vector<std::int64_t> widths;  // the channels that each stage gives
  std::int64_t stem = 64;
  std::int64_t narrowing =
      0;  // how many times narrower a bottleneck is inside; 0 for blocks of two convolutions
  bool first_stage_strides = false;
  bool bottleneck_strides_first = false;
};

// Fills in the width, the parameters, and how to make the network.
BackboneEntry WithNetwork(BackboneEntry entry, const ResidualPlan& plan);

}  // namespace hack
