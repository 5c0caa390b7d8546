#include "core/encoders/network.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include "core/head/polar_head.h"

namespace hack {
namespace {

at::Tensor TensorOf(const Anchors& anchors) { return at::tensor({anchors.remoteness, anchors.contrast}); }

Anchors AnchorsOf(const at::Tensor& pair) { return {pair[0].item<float>(), pair[1].item<float>()}; }

}  // namespace

at::Tensor InputsOf(const Features& features) {
  const auto count = static_cast<std::int64_t>(features.size());
  const FeatureShape& shape = features.shape();
  auto* const bytes = const_cast<std::uint8_t*>(features.bytes().data());  // only read
  return shape.IsVector() ? at::from_blob(bytes, {count, shape.width}, at::kFloat)
                          : at::from_blob(bytes, {count, shape.channels, shape.side, shape.side}, at::kByte);
}

at::Tensor ValuesOf(const at::Tensor& inputs) {
  return inputs.is_floating_point() ? inputs : inputs.to(at::kFloat).div_(255);
}

Network::Network(const EncoderSpec& spec, Weights& weights, int dimensions)
    : trunk_(MakeTrunk(spec, weights)),
      head_(weights, "head", trunk_->width(),
            dimensions + (spec.recipe == Recipe::kPaper ? 0 : 1 /* the lift */)) {
  if (spec.recipe == Recipe::kPaper) return;
  remoteness_slope_ = weights.Filled("anchors.remoteness_slope", 1, -1);
  contrast_slope_ = weights.Filled("anchors.contrast_slope", 1, -2);
  anchor_mean_ = weights.Untrained("anchors.mean", 2, 0);
  anchor_deviation_ = weights.Untrained("anchors.deviation", 2, 1);
  scale_ = {AnchorsOf(anchor_mean_), AnchorsOf(anchor_deviation_)};
}

void Network::Adapt(const at::Tensor& members, Generator& generator) {
  constexpr std::int64_t kSampleRows = 4096;
  if (members.is_floating_point()) trunk_->Adapt(members.slice(0, 0, kSampleRows), generator);
}

void Network::SetAnchorScale(const AnchorScale& scale) {
  anchor_mean_.copy_(TensorOf(scale.mean));
  anchor_deviation_.copy_(TensorOf(scale.deviation));
  scale_ = scale;
}

at::Tensor Network::Standardised(std::span<const Anchors> anchors) const {
  const at::Tensor pairs = at::empty({std::ssize(anchors), 2}, at::kDouble);
  auto* next = pairs.data_ptr<double>();
  for (const Anchors& pair : anchors) {
    for (const auto anchor : {&Anchors::remoteness, &Anchors::contrast})
      *next++ = (static_cast<double>(pair.*anchor) - scale_.mean.*anchor) / scale_.deviation.*anchor;
  }
  return pairs;
}

at::Tensor Network::Outputs(const at::Tensor& inputs, Mode mode) const {
  at::Tensor out = head_(trunk_->Forward(ValuesOf(inputs), mode));
  if (!anchor_mean_.defined()) return out;
  return at::cat({out, at::cat({remoteness_slope_, contrast_slope_}).expand({out.size(0), 2})}, 1);
}

std::vector<Point> Network::Tangents(const at::Tensor& inputs, std::span<const Anchors> anchors) const {
  const at::Tensor outputs = Outputs(inputs, Mode::kInference).cpu().contiguous();
  const at::Tensor pairs = Standardised(anchors);
  std::vector<Point> tangents;
  tangents.reserve(outputs.size(0));
  for (std::int64_t i = 0; i < outputs.size(0); ++i) {
    const Polar<double> head =
        ReadHead(outputs.const_data_ptr<float>() + i * outputs.size(1),
                 anchor_mean_.defined() ? pairs.const_data_ptr<double>() + 2 * i : nullptr);
    const Bearing bearing = anchors.empty() ? Bearing() : anchors[i].bearing;
    const Point direction =
        bearing.kind == 0 ? Point{head.x, head.y} : Point{std::cos(bearing.angle), std::sin(bearing.angle)};
    tangents.push_back({head.length * direction.x, head.length * direction.y});
  }
  return tangents;
}

}  // namespace hack
