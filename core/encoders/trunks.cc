#include "core/encoders/trunks.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>

#include <vector>

#include "core/convolution/lenet_maps.h"
#include "core/encoders/principal_components.h"

namespace hack {
namespace {

// Two 5x5 convolutions, each pooled, then dense layers.
class LeNet : public Trunk {
 public:
  struct Options {
    std::int64_t first_channels = 0;
    std::int64_t first_padding = 0;
    std::int64_t second_channels = 0;
    std::vector<std::int64_t> dense_widths;
  };

  LeNet(Weights& weights, FeatureShape shape, const Options& options)
      : first_(weights, "conv1",
               {.inputs = shape.channels,
                .outputs = options.first_channels,
                .kernel = 5,
                .padding = options.first_padding}),
        second_(weights, "conv2",
                {.inputs = options.first_channels, .outputs = options.second_channels, .kernel = 5}),
        padding_(options.first_padding) {
    const std::int64_t side = ((shape.side + 2 * options.first_padding - 4) / 2 - 4) / 2;
    width_ = options.second_channels * side * side;
    for (const std::int64_t outputs : options.dense_widths) {
      dense_.emplace_back(weights, "fc" + std::to_string(dense_.size() + 1), width_, outputs);
      width_ = outputs;
    }
  }

  at::Tensor Forward(const at::Tensor& inputs, Mode /*mode*/) const override {
    at::Tensor rows =
        LeNetMaps(inputs, {first_.weight(), first_.bias(), second_.weight(), second_.bias()}, padding_);
    for (const Linear& layer : dense_) rows = layer(rows).relu_();
    return rows;
  }

  std::int64_t width() const override { return width_; }

 private:
  Convolution first_;
  Convolution second_;
  std::int64_t padding_;
  std::vector<Linear> dense_;
  std::int64_t width_ = 0;
};

class NormedConvolution {
 public:
  NormedConvolution(Weights& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs,
                    std::int64_t stride)
      : convolution_(weights, name + ".conv",
                     {.inputs = inputs,
                      .outputs = outputs,
                      .kernel = 3,
                      .stride = stride,
                      .padding = 1,
                      .bias = false}),
        norm_(weights, name + ".norm", outputs) {}

  at::Tensor operator()(const at::Tensor& maps, Mode mode) const { return norm_(convolution_(maps), mode); }

 private:
  Convolution convolution_;
  BatchNorm norm_;
};

// Where the width doubles, the shortcut takes every other pixel and adds channels of zeros.
class Residual {
 public:
  Residual(Weights& weights, const std::string& name, std::int64_t inputs, std::int64_t outputs)
      : first_(weights, name + ".first", inputs, outputs, outputs / inputs),
        second_(weights, name + ".second", outputs, outputs, 1),
        added_(outputs - inputs) {}

  at::Tensor operator()(const at::Tensor& maps, Mode mode) const {
    const at::Tensor shortcut = added_ == 0 ? maps
                                            : at::constant_pad_nd(maps.slice(2, 0, {}, 2).slice(3, 0, {}, 2),
                                                                  {0, 0, 0, 0, 0, added_});
    return second_(first_(maps, mode).relu_(), mode).add_(shortcut).relu_();
  }

 private:
  NormedConvolution first_;
  NormedConvolution second_;
  std::int64_t added_;
};

class ResNet20 : public Trunk {
 public:
  ResNet20(Weights& weights, FeatureShape shape) : stem_(weights, "stem", shape.channels, 16, 1) {
    std::int64_t inputs = 16;
    for (const std::int64_t outputs : {16, 16, 16, 32, 32, 32, 64, 64, 64}) {
      blocks_.emplace_back(weights, "block" + std::to_string(blocks_.size() + 1), inputs, outputs);
      inputs = outputs;
    }
  }

  at::Tensor Forward(const at::Tensor& inputs, Mode mode) const override {
    at::Tensor maps = stem_(inputs, mode).relu_();
    for (const Residual& block : blocks_) maps = block(maps, mode);
    return maps.mean({2, 3});
  }

  std::int64_t width() const override { return 64; }

 private:
  NormedConvolution stem_;
  std::vector<Residual> blocks_;
};

// One hidden layer over the leading principal components of fixed features.
class Mlp : public Trunk {
 public:
  Mlp(Weights& weights, FeatureShape shape)
      : mean_(weights.Untrained("components.mean", shape.width, 0)),
        axes_(weights.Untrained("components.axes", {shape.width, kComponents}, 0)),
        hidden_(weights, "fc1", kComponents, kWidth) {}

  // The components get a mean variance of one, and keep their proportions.
  void Adapt(const at::Tensor& sample, Generator& generator) override {
    const PrincipalComponents components = FindPrincipalComponents(sample, kComponents, generator);
    mean_.copy_(components.mean);
    axes_.copy_(components.axes * components.variances.mean().clamp_min(1e-30).rsqrt());
  }

  at::Tensor Forward(const at::Tensor& inputs, Mode /*mode*/) const override {
    return hidden_((inputs - mean_).mm(axes_)).relu_();
  }

  std::int64_t width() const override { return kWidth; }

 private:
  static constexpr std::int64_t kComponents = 64;
  static constexpr std::int64_t kWidth = 128;

  at::Tensor mean_;
  at::Tensor axes_;
  Linear hidden_;
};

}  // namespace

std::unique_ptr<Trunk> MakeTrunk(const EncoderSpec& spec, Weights& weights) {
  const FeatureShape shape = spec.RowShape();
  if (shape.IsVector()) return std::make_unique<Mlp>(weights, shape);
  if (spec.architecture == Architecture::kResNet20) return std::make_unique<ResNet20>(weights, shape);
  const LeNet::Options lenet5{
      .first_channels = 6, .first_padding = 2, .second_channels = 16, .dense_widths = {120, 84}};
  const LeNet::Options wide{.first_channels = 20, .second_channels = 50, .dense_widths = {100, 100, 64}};
  return std::make_unique<LeNet>(weights, shape, spec.recipe == Recipe::kPaper ? wide : lenet5);
}

}  // namespace hack
