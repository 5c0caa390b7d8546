#include "core/pretrained/residual_network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/max_pool2d.h>

#include <optional>

#include "core/pretrained/frozen_network.h"

namespace hack {
namespace {

// A convolution, and the batch norm after it.
struct ConvolutionPlan {
  std::string name;
  std::string norm;
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  std::int64_t side = 0;
  std::int64_t stride = 1;

  std::int64_t Parameters() const { return outputs * (inputs * side * side + 4); }
};

struct ResidualBlockPlan {
  std::vector<ConvolutionPlan> path;
  std::optional<ConvolutionPlan> shortcut;
};

ConvolutionPlan StemOf(const ResidualPlan& plan) {
  return {plan.is_from_timm ? "conv1" : "embedder.embedder.convolution",
          plan.is_from_timm ? "bn1" : "embedder.embedder.normalization",
          3,
          plan.stem,
          7,
          2};
}

ResidualBlockPlan BlockOf(const ResidualPlan& plan, std::size_t stage, std::int64_t number) {
  const std::string name = (plan.is_from_timm ? "layer" + std::to_string(stage + 1) + "."
                                              : "encoder.stages." + std::to_string(stage) + ".layers.") +
                           std::to_string(number) + ".";
  const std::int64_t outputs = plan.widths[stage];
  const std::int64_t inputs = number > 0 ? outputs : (stage > 0 ? plan.widths[stage - 1] : plan.stem);
  const std::int64_t stride = number == 0 && (stage > 0 || plan.first_stage_strides) ? 2 : 1;
  ResidualBlockPlan block;
  const auto add = [&](std::int64_t to, std::int64_t side, std::int64_t step) {
    const std::string index = std::to_string(block.path.size() + (plan.is_from_timm ? 1 : 0));
    block.path.push_back({name + (plan.is_from_timm ? "conv" + index : "layer." + index + ".convolution"),
                          name + (plan.is_from_timm ? "bn" + index : "layer." + index + ".normalization"),
                          block.path.empty() ? inputs : block.path.back().outputs, to, side, step});
  };
  if (plan.narrowing == 0) {
    add(outputs, 3, stride);
    add(outputs, 3, 1);
  } else {
    add(outputs / plan.narrowing, 1, plan.bottleneck_strides_first ? stride : 1);
    add(outputs / plan.narrowing, 3, plan.bottleneck_strides_first ? 1 : stride);
    add(outputs, 1, 1);
  }
  if (inputs != outputs || stride != 1) {
    block.shortcut = {name + (plan.is_from_timm ? "downsample.0" : "shortcut.convolution"),
                      name + (plan.is_from_timm ? "downsample.1" : "shortcut.normalization"),
                      inputs,
                      outputs,
                      1,
                      stride};
  }
  return block;
}

std::vector<ResidualBlockPlan> BlocksOf(const ResidualPlan& plan) {
  std::vector<ResidualBlockPlan> blocks;
  for (std::size_t stage = 0; stage < plan.depths.size(); ++stage) {
    for (std::int64_t number = 0; number < plan.depths[stage]; ++number)
      blocks.push_back(BlockOf(plan, stage, number));
  }
  return blocks;
}

// The batch norm is folded in.
class FoldedConvolution {
 public:
  FoldedConvolution(const ConvolutionPlan& plan, const NetworkSource& source)
      : stride_(plan.stride), padding_(plan.side / 2) {
    const auto statistic = [&](const char* suffix) { return source.saved(plan.norm + suffix, plan.outputs); };
    const at::Tensor scale = statistic(".weight") * (statistic(".running_var") + 1e-5).rsqrt();
    weight_ = (source.saved(plan.name + ".weight", {plan.outputs, plan.inputs, plan.side, plan.side}) *
               scale.view({-1, 1, 1, 1}))
                  .to(source.type)
                  .contiguous(at::MemoryFormat::ChannelsLast);
    bias_ = (statistic(".bias") - statistic(".running_mean") * scale).to(source.type);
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

class ResidualBlock {
 public:
  ResidualBlock(const ResidualBlockPlan& plan, const NetworkSource& source) {
    for (const ConvolutionPlan& step : plan.path) path_.emplace_back(step, source);
    if (plan.shortcut) shortcut_.emplace(*plan.shortcut, source);
  }

  at::Tensor operator()(const at::Tensor& maps) const {
    at::Tensor out = path_.front()(maps);
    for (std::size_t step = 1; step < path_.size(); ++step) out = path_[step](out.relu_());
    return out.add_(shortcut_ ? (*shortcut_)(maps) : maps).relu_();
  }

 private:
  std::vector<FoldedConvolution> path_;
  std::optional<FoldedConvolution> shortcut_;
};

class ResidualNetwork : public FrozenNetwork {
 public:
  ResidualNetwork(const ResidualPlan& plan, const NetworkSource& source) : stem_(StemOf(plan), source) {
    for (const ResidualBlockPlan& block : BlocksOf(plan)) blocks_.emplace_back(block, source);
  }

  at::Tensor Forward(const at::Tensor& images) const override {
    at::Tensor maps =
        at::max_pool2d(stem_(images.contiguous(at::MemoryFormat::ChannelsLast)), 3, 2, 1).relu_();
    for (const ResidualBlock& block : blocks_) maps = block(maps);
    return maps.mean({2, 3});
  }

 private:
  FoldedConvolution stem_;
  std::vector<ResidualBlock> blocks_;
};

}  // namespace

BackboneEntry WithNetwork(BackboneEntry entry, const ResidualPlan& plan) {
  entry.width = static_cast<int>(plan.widths.back());
  entry.parameters = StemOf(plan).Parameters();
  for (const ResidualBlockPlan& block : BlocksOf(plan)) {
    for (const ConvolutionPlan& step : block.path) entry.parameters += step.Parameters();
    if (const auto& shortcut = block.shortcut) entry.parameters += shortcut->Parameters();
  }
  entry.make = [plan](const NetworkSource& source) {
    return std::make_unique<ResidualNetwork>(plan, source);
  };
  return entry;
}

}  // namespace hack
