#include "core/pretrained/vision_transformer.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>

#include <vector>

#include "core/features/patches.h"
#include "core/integer/transformer.h"
#include "core/pretrained/transformer_parts.h"

namespace hack {
namespace {

// On a CPU this calls an operator that LibTorch keeps for its compiler, since no public one is as fast or
// gives the same digits, and training magnifies the last digit. at::linear calls MKL, which has under half of
// oneDNN's speed on AMD's processors with AVX-512. docs/performance.md compares the others.
at::Tensor Dense(const at::Tensor& rows, const Affine& layer, bool gelu = false) {
  if (!rows.is_cpu() || !at::hasMKLDNN()) {
    const at::Tensor out = at::linear(rows, layer.weight, layer.bias);
    return gelu ? at::gelu(out) : out;
  }
  using Scalars = c10::List<std::optional<at::Scalar>>;
  using Fused = at::Tensor(const at::Tensor&, const at::Tensor&, const std::optional<at::Tensor>&,
                           std::string_view, Scalars, std::optional<std::string_view>);
  static const auto fused =
      c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_linear_pointwise", "").typed<Fused>();
  return fused.call(rows, layer.weight, layer.bias, gelu ? "gelu" : "none", Scalars(),
                    /*approximation=*/"none");
}

// What the networks in floating point and in integers share: all that comes after the blocks.
class VisionTransformer : public FrozenNetwork {
 public:
  VisionTransformer(const TransformerPlan& plan, const NetworkSource& source)
      : shape_(plan.shape),
        grid_(source.side / plan.shape.patch),
        tail_(ReadTail(plan, source, source.type)) {}

  at::Tensor Forward(const at::Tensor& images) const final {
    return Pooled(Tokens(images, tail_.pooling.has_value(), {}));
  }

  // The last block is left alone, so that the features are those of Forward() to the last digit.
  at::Tensor ForwardWithPatches(const at::Tensor& images, std::vector<at::Tensor>& patches) const final {
    constexpr std::array<std::int64_t, kPatchLayers> kTwelfths{6, 9, 10};
    std::array<Tap, kPatchLayers> taps;
    for (std::size_t layer = 0; layer < kPatchLayers; ++layer)
      taps[layer].blocks = std::max<std::int64_t>(1, shape_.blocks * kTwelfths[layer] / 12);
    const at::Tensor tokens = Tokens(images, tail_.pooling.has_value(), taps);
    patches.clear();
    for (const Tap& tap : taps) patches.push_back(Norm(tap.tokens.slice(1, -grid_ * grid_), tail_.norm));
    return Pooled(tokens);
  }

 protected:
  // Gets all tokens as they are after that many blocks, which are fewer than all.
  struct Tap {
    std::int64_t blocks = 0;
    at::Tensor tokens;
  };

  // After the last block: all of them, or else the class token alone.
  virtual at::Tensor Tokens(const at::Tensor& images, bool wants_all, std::span<Tap> taps) const = 0;

  at::Tensor Norm(const at::Tensor& tokens, const Affine& norm) const {
    return at::layer_norm(tokens, shape_.width, norm.weight, norm.bias, shape_.epsilon);
  }

  at::Tensor Attended(const at::Tensor& askers, const at::Tensor& tokens, const BlockParts& block) const {
    const auto heads = [&](const at::Tensor& rows, const Affine& layer) {
      return Dense(rows, layer).unflatten(2, {shape_.heads, -1}).transpose(1, 2);
    };
    const at::Tensor attended = at::scaled_dot_product_attention(
        heads(askers, block.query), heads(tokens, block.key), heads(tokens, block.value));
    return Dense(attended.transpose(1, 2).flatten(2), block.mix);
  }

  at::Tensor Perceived(const at::Tensor& tokens, const BlockParts& block) const {
    const Activation activation = shape_.activation;
    at::Tensor hidden = Dense(Norm(tokens, block.second_norm), block.widen, activation == Activation::kGelu);
    if (activation == Activation::kTanhGelu) hidden = at::gelu(hidden, "tanh");
    if (activation == Activation::kQuickGelu) hidden = hidden * (hidden * 1.702).sigmoid_();
    if (activation == Activation::kSwiGlu)
      hidden = at::silu(hidden.slice(2, 0, shape_.hidden)) * hidden.slice(2, shape_.hidden);
    return Dense(hidden, block.narrow).add_(tokens);
  }

 private:
  at::Tensor Pooled(const at::Tensor& last) const {
    const at::Tensor tokens = Norm(last, tail_.norm);
    if (tail_.pooling) {
      const at::Tensor probes = tail_.probe.repeat({tokens.size(0), 1, 1});
      return Perceived(Attended(probes, tokens, *tail_.pooling), *tail_.pooling).squeeze(1);
    }
    return tail_.projection.defined() ? at::linear(tokens.squeeze(1), tail_.projection) : tokens.squeeze(1);
  }

  TransformerShape shape_;
  std::int64_t grid_;  // patches a side
  TailParts tail_;
};

class InFloatingPoint : public VisionTransformer {
 public:
  InFloatingPoint(const TransformerPlan& plan, const NetworkSource& source)
      : VisionTransformer(plan, source), stem_(ReadStem(plan, source, source.type)) {
    for (std::int64_t block = 0; block < plan.shape.blocks; ++block)
      blocks_.push_back(ReadBlock(plan, source, block, source.type));
  }

 protected:
  at::Tensor Tokens(const at::Tensor& images, bool wants_all, std::span<Tap> taps) const override {
    const Affine& cutter = stem_.patches;
    const at::Tensor patches =
        at::conv2d(images, cutter.weight, cutter.bias, cutter.weight.size(3)).add_(stem_.positions);
    at::Tensor tokens =
        at::cat({stem_.specials.expand({images.size(0), -1, -1}), patches.flatten(2).transpose(1, 2)}, 1);
    if (stem_.norm) tokens = Norm(tokens, *stem_.norm);
    for (const BlockParts& block : blocks_) {
      const std::int64_t kept = &block == &blocks_.back() && !wants_all ? 1 : tokens.size(1);
      const at::Tensor normed = Norm(tokens, block.first_norm);
      tokens = Perceived(
          Attended(normed.slice(1, 0, kept).contiguous(), normed, block).add_(tokens.slice(1, 0, kept)),
          block);
      for (Tap& tap : taps) {
        if (tap.blocks == 1 + &block - blocks_.data()) tap.tokens = tokens;
      }
    }
    return tokens;
  }

 private:
  StemParts stem_;
  std::vector<BlockParts> blocks_;
};

std::span<float> ValuesWithin(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.is_contiguous());
  return {tensor.data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

LayerView ViewOf(const Affine& layer) { return {ValuesWithin(layer.weight), ValuesWithin(layer.bias)}; }

class InIntegers : public VisionTransformer {
 public:
  InIntegers(const TransformerPlan& plan, const NetworkSource& source)
      : VisionTransformer(plan, source), network_{.shape = plan.shape, .side = source.side} {
    const StemParts stem = ReadStem(plan, source, at::kFloat);
    const at::Tensor starts =
        at::cat({stem.specials, stem.positions.flatten(2).transpose(1, 2) + stem.patches.bias}, 1)
            .contiguous();
    network_.patches = InShorts(ValuesWithin(stem.patches.weight), plan.shape.width);
    network_.starts.assign(ValuesWithin(starts).begin(), ValuesWithin(starts).end());
    if (stem.norm) network_.first_norm.emplace(ViewOf(*stem.norm));
    for (std::int64_t number = 0; number < plan.shape.blocks; ++number) {
      const BlockParts block = ReadBlock(plan, source, number, at::kFloat);
      network_.blocks.emplace_back(
          plan.shape, BlockViews{ViewOf(block.first_norm), ViewOf(block.query), ViewOf(block.key),
                                 ViewOf(block.value), ViewOf(block.mix), ViewOf(block.second_norm),
                                 ViewOf(block.widen), ViewOf(block.narrow)});
    }
  }

 protected:
  at::Tensor Tokens(const at::Tensor& images, bool wants_all, std::span<Tap> taps) const override {
    const std::int64_t width = network_.shape.width;
    const std::int64_t count = std::ssize(network_.starts) / width;
    at::Tensor tokens = images.new_empty({images.size(0), wants_all ? count : 1, width});
    for (Tap& tap : taps) tap.tokens = images.new_empty({images.size(0), count, width});
    for (std::int64_t i = 0; i < images.size(0); ++i) {
      std::vector<TokenTap> own;
      for (const Tap& tap : taps) own.push_back({tap.blocks, ValuesWithin(tap.tokens[i])});
      Transform(
          network_,
          {.planes = ValuesWithin(images[i].contiguous()), .tokens = ValuesWithin(tokens[i]), .taps = own});
    }
    return tokens;
  }

 private:
  IntegerTransformer network_;
};

}  // namespace

BackboneEntry WithNetwork(BackboneEntry entry, const TransformerPlan& plan) {
  const TransformerShape& shape = plan.shape;
  const std::int64_t blocks = shape.blocks + (plan.family == TransformerFamily::kSiglip ? 1 : 0);
  const std::int64_t rows_in_a_block =
      4 * shape.width + (shape.activation == Activation::kSwiGlu ? 3 : 2) * shape.hidden;
  entry.width = static_cast<int>(plan.projection > 0 ? plan.projection : shape.width);
  entry.parameters = shape.width * (blocks * (rows_in_a_block + 15) + 3 * shape.patch * shape.patch +
                                    plan.trained_grid * plan.trained_grid + plan.projection);
  // With AVX2, oneDNN's matrix product sums its last rows in another order than the rest.
  entry.repeatable_only_alone = true;
  entry.runs_in_integers = shape.SuitsIntegers();
  if (shape.blocks > 1) entry.patch = static_cast<int>(shape.patch);
  entry.patch_width = static_cast<int>(shape.width);
  // Training against text leaves all images in one cone. For SigLIP, ImageNet's photos are 1.07 apart.
  if (plan.family == TransformerFamily::kClip || plan.family == TransformerFamily::kSiglip)
    entry.unrelated = 1.1;
  entry.make = [plan](const NetworkSource& source) -> std::unique_ptr<FrozenNetwork> {
    if (source.in_integers) return std::make_unique<InIntegers>(plan, source);
    return std::make_unique<InFloatingPoint>(plan, source);
  };
  return entry;
}

}  // namespace hack
