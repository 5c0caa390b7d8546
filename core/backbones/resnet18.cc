#include <ATen/TensorOperators.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/max_pool2d.h>

#include <optional>
#include <vector>

#include "core/backbones/frozen_network.h"

namespace hack {
namespace {

// A convolution with the batch norm after it folded in.
class FoldedConvolution {
 public:
  // `shape` is outputs, inputs, and the kernel's two sides.
  FoldedConvolution(Weights& weights, const std::string& name, const std::string& norm, at::IntArrayRef shape,
                    std::int64_t stride, at::ScalarType type)
      : stride_(stride), padding_(shape.back() / 2) {
    const auto statistic = [&](const char* suffix) { return weights.Saved(norm + suffix, shape.front()); };
    const at::Tensor scale = statistic(".weight") * (statistic(".running_var") + 1e-5).rsqrt();
    weight_ = (weights.Saved(name + ".weight", shape) * scale.view({-1, 1, 1, 1}))
                  .to(type)
                  .contiguous(at::MemoryFormat::ChannelsLast);
    bias_ = (statistic(".bias") - statistic(".running_mean") * scale).to(type);
  }

  at::Tensor operator()(const at::Tensor& maps) const {
    return at::conv2d(maps, weight_, bias_, stride_, padding_);
  }

 private:
  std::int64_t stride_;
  std::int64_t padding_;
  at::Tensor weight_;
  at::Tensor bias_;
};

class Block {
 public:
  Block(Weights& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs,
        at::ScalarType type)
      : first_(weights, name + ".conv1", name + ".bn1", {outputs, inputs, 3, 3}, outputs / inputs, type),
        second_(weights, name + ".conv2", name + ".bn2", {outputs, outputs, 3, 3}, 1, type) {
    if (inputs == outputs) return;
    shortcut_ = FoldedConvolution(weights, name + ".downsample.0", name + ".downsample.1",
                                  {outputs, inputs, 1, 1}, 2, type);
  }

  at::Tensor operator()(const at::Tensor& maps) const {
    return second_(first_(maps).relu_()).add_(shortcut_ ? (*shortcut_)(maps) : maps).relu_();
  }

 private:
  FoldedConvolution first_;
  FoldedConvolution second_;
  std::optional<FoldedConvolution> shortcut_;
};

class ResNet18 : public FrozenNetwork {
 public:
  ResNet18(Weights& weights, at::ScalarType type) : stem_(weights, "conv1", "bn1", {64, 3, 7, 7}, 2, type) {
    std::int64_t inputs = 64;
    for (int block = 0; block < 8; ++block) {
      const std::int64_t outputs = 64 << (block / 2);
      blocks_.emplace_back(weights, "layer" + std::to_string(1 + block / 2) + "." + std::to_string(block % 2),
                           inputs, outputs, type);
      inputs = outputs;
    }
  }

  at::Tensor Forward(const at::Tensor& images) const override {
    at::Tensor maps =
        at::max_pool2d(stem_(images.contiguous(at::MemoryFormat::ChannelsLast)), 3, 2, 1).relu_();
    for (const Block& block : blocks_) maps = block(maps);
    return maps.mean({2, 3});
  }

 private:
  FoldedConvolution stem_;
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<FrozenNetwork> MakeResNet18(Weights& weights, at::ScalarType type) {
  return std::make_unique<ResNet18>(weights, type);
}

}  // namespace hack
