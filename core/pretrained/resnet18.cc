// ResNet-18, as timm has it. Its features are the last feature map, averaged over the image.

#include <ATen/TensorOperators.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/max_pool2d.h>

#include <optional>
#include <vector>

#include "core/pretrained/frozen_network.h"
#include "core/pretrained/registry.h"

namespace hack::resnet18 {
namespace {

// A convolution with the batch norm after it folded in.
class FoldedConvolution {
 public:
  // `shape` is outputs, inputs, and the kernel's two sides.
  FoldedConvolution(const SavedTensors& saved, const std::string& name, const std::string& norm,
                    at::IntArrayRef shape, std::int64_t stride, at::ScalarType type)
      : stride_(stride), padding_(shape.back() / 2) {
    const auto statistic = [&](const char* suffix) { return saved(norm + suffix, shape.front()); };
    const at::Tensor scale = statistic(".weight") * (statistic(".running_var") + 1e-5).rsqrt();
    weight_ = (saved(name + ".weight", shape) * scale.view({-1, 1, 1, 1}))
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
  Block(const SavedTensors& saved, const std::string& name, std::int64_t inputs, std::int64_t outputs,
        at::ScalarType type)
      : first_(saved, name + ".conv1", name + ".bn1", {outputs, inputs, 3, 3}, outputs / inputs, type),
        second_(saved, name + ".conv2", name + ".bn2", {outputs, outputs, 3, 3}, 1, type) {
    if (inputs == outputs) return;
    shortcut_ = FoldedConvolution(saved, name + ".downsample.0", name + ".downsample.1",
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
  ResNet18(const SavedTensors& saved, at::ScalarType type)
      : stem_(saved, "conv1", "bn1", {64, 3, 7, 7}, 2, type) {
    std::int64_t inputs = 64;
    for (int block = 0; block < 8; ++block) {
      const std::int64_t outputs = 64 << (block / 2);
      blocks_.emplace_back(saved, "layer" + std::to_string(1 + block / 2) + "." + std::to_string(block % 2),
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

BackboneEntry Entry() {
  return {.name = "resnet18",
          .width = 512,
          .sizes = {.usual = 224, .least = 32, .most = 512},
          .normalisation = kImageNet,
          .weights = {.repository = "timm/resnet18.a1_in1k",
                      .commit = "491b427b45c94c7fb0e78b5474cc919aff584bbf",
                      .sha256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"},
          .parameters = 11'176'512,
          .make = [](const NetworkSource& source) {
            return std::make_unique<ResNet18>(source.saved, source.type);
          }};
}

}  // namespace hack::resnet18
