// DINOv2, the small vision transformer. Its features are the class token after the last norm.

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/upsample_bicubic2d.h>

#include <vector>

#include "core/pretrained/frozen_network.h"
#include "core/pretrained/registry.h"

namespace hack::dinov2_small {
namespace {

constexpr std::int64_t kWidth = 384;
constexpr std::int64_t kHeads = 6;
constexpr std::int64_t kPatch = 14;
constexpr std::int64_t kTrainedGrid = 37;  // patches a side, in the published position embeddings
constexpr int kBlocks = 12;

// On a CPU this calls an operator that LibTorch keeps for its compiler, since no public one is as fast or
// gives the same digits, and training magnifies the last digit. at::linear calls MKL, which has under half of
// oneDNN's speed on AMD's processors with AVX-512. docs/performance.md compares the others.
at::Tensor Dense(const at::Tensor& rows, const at::Tensor& weight, const at::Tensor& bias, bool gelu) {
  if (!rows.is_cpu() || !at::hasMKLDNN()) {
    const at::Tensor out = at::linear(rows, weight, bias);
    return gelu ? at::gelu(out) : out;
  }
  using Scalars = c10::List<std::optional<at::Scalar>>;
  using Fused = at::Tensor(const at::Tensor&, const at::Tensor&, const std::optional<at::Tensor>&,
                           std::string_view, Scalars, std::optional<std::string_view>);
  static const auto fused =
      c10::Dispatcher::singleton().findSchemaOrThrow("mkldnn::_linear_pointwise", "").typed<Fused>();
  return fused.call(rows, weight, bias, gelu ? "gelu" : "none", Scalars(), /*approximation=*/"none");
}

struct Affine {
  at::Tensor weight;
  at::Tensor bias;

  Affine(const SavedTensors& saved, const std::string& name, at::IntArrayRef shape)
      : weight(saved(name + ".weight", shape)), bias(saved(name + ".bias", shape.front())) {}

  void Scale(const at::Tensor& factors) {
    weight = weight * factors.unsqueeze(1);
    bias = bias * factors;
  }
  void Convert(at::ScalarType type) {
    weight = weight.to(type);
    bias = bias.to(type);
  }

  at::Tensor Linear(const at::Tensor& tokens) const { return Dense(tokens, weight, bias, false); }
  at::Tensor LinearGelu(const at::Tensor& tokens) const { return Dense(tokens, weight, bias, true); }
  at::Tensor Norm(const at::Tensor& tokens) const {
    return at::layer_norm(tokens, kWidth, weight, bias, 1e-6);
  }
};

class Block {
 public:
  Block(const SavedTensors& saved, const std::string& name, at::ScalarType type)
      : first_norm_(saved, name + ".norm1", kWidth),
        query_(saved, name + ".attention.attention.query", {kWidth, kWidth}),
        key_(saved, name + ".attention.attention.key", {kWidth, kWidth}),
        value_(saved, name + ".attention.attention.value", {kWidth, kWidth}),
        mix_(saved, name + ".attention.output.dense", {kWidth, kWidth}),
        second_norm_(saved, name + ".norm2", kWidth),
        widen_(saved, name + ".mlp.fc1", {4 * kWidth, kWidth}),
        narrow_(saved, name + ".mlp.fc2", {kWidth, 4 * kWidth}) {
    // Each layer scale folds into the linear layer before it.
    mix_.Scale(saved(name + ".layer_scale1.lambda1", kWidth));
    narrow_.Scale(saved(name + ".layer_scale2.lambda1", kWidth));
    for (Affine* layer : {&first_norm_, &query_, &key_, &value_, &mix_, &second_norm_, &widen_, &narrow_})
      layer->Convert(type);
  }

  // Updates the first `kept` tokens, which attend to all of them, and drops the rest.
  at::Tensor operator()(const at::Tensor& tokens, std::int64_t kept) const {
    const auto heads = [](const at::Tensor& rows) {
      return rows.unflatten(2, {kHeads, kWidth / kHeads}).transpose(1, 2);
    };
    const at::Tensor normed = first_norm_.Norm(tokens);
    const at::Tensor attended =
        at::scaled_dot_product_attention(heads(query_.Linear(normed.slice(1, 0, kept).contiguous())),
                                         heads(key_.Linear(normed)), heads(value_.Linear(normed)));
    const at::Tensor mixed = mix_.Linear(attended.transpose(1, 2).flatten(2)).add_(tokens.slice(1, 0, kept));
    return narrow_.Linear(widen_.LinearGelu(second_norm_.Norm(mixed))).add_(mixed);
  }

 private:
  Affine first_norm_;
  Affine query_;
  Affine key_;
  Affine value_;
  Affine mix_;
  Affine second_norm_;
  Affine widen_;
  Affine narrow_;
};

class Transformer : public FrozenNetwork {
 public:
  Transformer(const SavedTensors& saved, int side, at::ScalarType type)
      : patches_(saved, "embeddings.patch_embeddings.projection", {kWidth, 3, kPatch, kPatch}),
        last_norm_(saved, "layernorm", kWidth) {
    patches_.Convert(type);
    last_norm_.Convert(type);
    const at::Tensor trained =
        saved("embeddings.position_embeddings", {1, 1 + kTrainedGrid * kTrainedGrid, kWidth});
    const at::Tensor grid = trained.slice(1, 1).transpose(1, 2).unflatten(2, {kTrainedGrid, kTrainedGrid});
    positions_ =
        at::upsample_bicubic2d(grid, {side / kPatch, side / kPatch}, /*align_corners=*/false).to(type);
    class_token_ = (saved("embeddings.cls_token", {1, 1, kWidth}) + trained.slice(1, 0, 1)).to(type);
    for (int block = 0; block < kBlocks; ++block)
      blocks_.emplace_back(saved, "encoder.layer." + std::to_string(block), type);
  }

  at::Tensor Forward(const at::Tensor& images) const override {
    const at::Tensor patches = at::conv2d(images, patches_.weight, patches_.bias, kPatch).add_(positions_);
    at::Tensor tokens =
        at::cat({class_token_.expand({images.size(0), 1, kWidth}), patches.flatten(2).transpose(1, 2)}, 1);
    // Only the class token is wanted from the last block.
    for (const Block& block : blocks_) tokens = block(tokens, &block == &blocks_.back() ? 1 : tokens.size(1));
    return last_norm_.Norm(tokens).squeeze(1);
  }

 private:
  Affine patches_;
  Affine last_norm_;
  at::Tensor positions_;
  at::Tensor class_token_;
  std::vector<Block> blocks_;
};

}  // namespace

BackboneEntry Entry() {
  return {.name = "dinov2-small",
          .width = kWidth,
          .sizes = {.usual = 224, .least = 2 * kPatch, .most = kTrainedGrid * kPatch, .step = kPatch},
          .normalisation = kImageNet,
          .weights = {.repository = "facebook/dinov2-small",
                      .commit = "ed25f3a31f01632728cabb09d1542f84ab7b0056",
                      .sha256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
          .parameters = 22'056'192,
          // With AVX2, oneDNN's matrix product sums its last rows in another order than the rest.
          .repeatable_only_alone = true,
          .make = [](const NetworkSource& source) {
            return std::make_unique<Transformer>(source.saved, source.side, source.type);
          }};
}

}  // namespace hack::dinov2_small
