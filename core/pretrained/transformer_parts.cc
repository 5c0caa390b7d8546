#include "core/pretrained/transformer_parts.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/upsample_bicubic2d.h>

#include <array>

namespace hack {
namespace {

// In the order of BlockParts, after what comes before the block's number.
using BlockNames = std::array<std::string, 9>;

BlockNames BlockNamesOf(const TransformerPlan& plan) {
  if (plan.family == TransformerFamily::kClip || plan.family == TransformerFamily::kSiglip) {
    return {"encoder.layers.",    "layer_norm1", "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj",
            "self_attn.out_proj", "layer_norm2", "mlp.fc1",          "mlp.fc2"};
  }
  const bool is_vit = plan.family == TransformerFamily::kVit;
  const bool is_gated = plan.shape.activation == Activation::kSwiGlu;
  return {"encoder.layer.",
          is_vit ? "layernorm_before" : "norm1",
          "attention.attention.query",
          "attention.attention.key",
          "attention.attention.value",
          "attention.output.dense",
          is_vit ? "layernorm_after" : "norm2",
          is_vit ? "intermediate.dense" : (is_gated ? "mlp.weights_in" : "mlp.fc1"),
          is_vit ? "output.dense" : (is_gated ? "mlp.weights_out" : "mlp.fc2")};
}

Affine ReadAffine(const NetworkSource& source, const std::string& name, at::IntArrayRef shape,
                  bool has_bias = true) {
  const at::Tensor weight = source.saved(name + ".weight", shape);
  return {weight, has_bias ? source.saved(name + ".bias", shape.front()) : weight.new_zeros(shape.front())};
}

BlockParts Converted(BlockParts block, at::ScalarType type) {
  for (Affine* layer : {&block.first_norm, &block.query, &block.key, &block.value, &block.mix,
                        &block.second_norm, &block.widen, &block.narrow}) {
    if (layer->weight.defined()) *layer = layer->To(type);
  }
  return block;
}

// For integers it works in double precision, which hides how each kind of CPU rounds.
at::Tensor ResizedPositions(const TransformerPlan& plan, const NetworkSource& source,
                            const at::Tensor& rows) {
  const at::Tensor trained = rows.transpose(1, 2)
                                 .unflatten(2, {plan.trained_grid, plan.trained_grid})
                                 .to(source.in_integers ? at::kDouble : at::kFloat);
  const std::int64_t grid = source.side / plan.shape.patch;
  return plan.smooths_positions ? at::_upsample_bicubic2d_aa(trained, {grid, grid}, /*align_corners=*/false)
                                : at::upsample_bicubic2d(trained, {grid, grid}, /*align_corners=*/false);
}

}  // namespace

StemParts ReadStem(const TransformerPlan& plan, const NetworkSource& source, at::ScalarType type) {
  const std::int64_t width = plan.shape.width;
  const bool is_clip = plan.family == TransformerFamily::kClip;
  const bool is_paired = is_clip || plan.family == TransformerFamily::kSiglip;  // with a model of text
  const std::int64_t classes = plan.family == TransformerFamily::kSiglip ? 0 : 1;
  const std::int64_t places = classes + plan.trained_grid * plan.trained_grid;
  const at::Tensor positions =
      is_paired ? source.saved("embeddings.position_embedding.weight", {places, width}).unsqueeze(0)
                : source.saved("embeddings.position_embeddings", {1, places, width});
  at::Tensor specials = positions.slice(1, 0, classes);
  if (is_clip) specials = source.saved("embeddings.class_embedding", width) + specials;
  if (!is_paired) specials = source.saved("embeddings.cls_token", {1, 1, width}) + specials;
  if (plan.registers > 0)
    specials = at::cat({specials, source.saved("embeddings.register_tokens", {1, plan.registers, width})}, 1);
  return {.patches =
              ReadAffine(source,
                         is_paired ? "embeddings.patch_embedding" : "embeddings.patch_embeddings.projection",
                         {width, 3, plan.shape.patch, plan.shape.patch}, !is_clip)
                  .To(type),
          .specials = specials.to(type, /*non_blocking=*/false, /*copy=*/true),
          .positions = ResizedPositions(plan, source, positions.slice(1, classes)).to(type),
          // The misspelling is the publisher's.
          .norm = is_clip ? std::optional(ReadAffine(source, "pre_layrnorm", width).To(type)) : std::nullopt};
}

BlockParts ReadBlock(const TransformerPlan& plan, const NetworkSource& source, std::int64_t number,
                     at::ScalarType type) {
  const std::int64_t width = plan.shape.width;
  const std::int64_t hidden = plan.shape.hidden;
  const BlockNames names = BlockNamesOf(plan);
  const std::string block = names[0] + std::to_string(number) + ".";
  const auto attention = [&](const std::string& name) {
    return ReadAffine(source, block + name, {width, width}, plan.has_attention_bias);
  };
  BlockParts parts{ReadAffine(source, block + names[1], width),
                   attention(names[2]),
                   attention(names[3]),
                   attention(names[4]),
                   ReadAffine(source, block + names[5], {width, width}),
                   ReadAffine(source, block + names[6], width),
                   ReadAffine(source, block + names[7],
                              {(plan.shape.activation == Activation::kSwiGlu ? 2 : 1) * hidden, width}),
                   ReadAffine(source, block + names[8], {width, hidden})};
  if (plan.family == TransformerFamily::kDinov2) {
    const auto scale = [&](Affine& layer, const std::string& name) {
      const at::Tensor factors = source.saved(block + name + ".lambda1", width);
      layer = {layer.weight * factors.unsqueeze(1), layer.bias * factors};
    };
    scale(parts.mix, "layer_scale1");
    scale(parts.narrow, "layer_scale2");
  }
  return Converted(parts, type);
}

TailParts ReadTail(const TransformerPlan& plan, const NetworkSource& source, at::ScalarType type) {
  const std::int64_t width = plan.shape.width;
  const bool is_paired = plan.family == TransformerFamily::kClip || plan.family == TransformerFamily::kSiglip;
  TailParts tail{.norm = ReadAffine(source, is_paired ? "post_layernorm" : "layernorm", width).To(type)};
  if (plan.projection > 0)
    tail.projection = source.saved("visual_projection.weight", {plan.projection, width}).to(type);
  if (plan.family != TransformerFamily::kSiglip) return tail;
  const auto weights = source.saved("head.attention.in_proj_weight", {3 * width, width}).chunk(3);
  const auto biases = source.saved("head.attention.in_proj_bias", 3 * width).chunk(3);
  tail.probe = source.saved("head.probe", {1, 1, width}).to(type);
  tail.pooling = Converted({.query = {weights[0], biases[0]},
                            .key = {weights[1], biases[1]},
                            .value = {weights[2], biases[2]},
                            .mix = ReadAffine(source, "head.attention.out_proj", {width, width}),
                            .second_norm = ReadAffine(source, "head.layernorm", width),
                            .widen = ReadAffine(source, "head.mlp.fc1", {plan.shape.hidden, width}),
                            .narrow = ReadAffine(source, "head.mlp.fc2", {width, plan.shape.hidden})},
                           type);
  return tail;
}

}  // namespace hack
