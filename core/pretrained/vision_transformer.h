#pragma once

// The vision transformers, with their tensors named as Hugging Face's transformers saves them.

#include <cstdint>
#include <memory>

#include "core/integer/shape.h"
#include "core/pretrained/registry.h"

namespace hack {

// The features of DINOv2 and ViT are the class token after the last norm. CLIP's are that too, projected if
// it has a projection. SigLIP has no class token, and pools its patches by attention.
enum class TransformerFamily : std::uint8_t { kDinov2, kVit, kClip, kSiglip };

struct TransformerPlan {
  TransformerFamily family = TransformerFamily::kDinov2;
  TransformerShape shape;
  std::int64_t trained_grid = 0;  // patches a side, in the published position embeddings
  std::int64_t registers = 0;
  std::int64_t projection = 0;     // its width, or 0 for none
  bool smooths_positions = false;  // when it shrinks them
  bool has_attention_bias = true;
};

// Fills in the width, the parameters, and how to make the network.
BackboneEntry WithNetwork(BackboneEntry entry, const TransformerPlan& plan);

}  // namespace hack
