#include "core/encoders/network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

namespace hack {
namespace {

constexpr double kMostLowering = 0.7;

at::Tensor TensorOf(const Anchors& anchors) { return at::tensor({anchors.remoteness, anchors.contrast}); }

}  // namespace

Batch Batch::Of(const Features& features, std::span<const Anchors> anchors, at::Device device) {
  const auto count = static_cast<std::int64_t>(features.size());
  const FeatureShape& shape = features.shape();
  auto* const bytes = const_cast<std::uint8_t*>(features.bytes().data());  // only read
  const at::Tensor inputs =
      shape.IsVector() ? at::from_blob(bytes, {count, shape.width}, at::kFloat)
                       : at::from_blob(bytes, {count, shape.channels, shape.side, shape.side}, at::kByte);
  const at::Tensor pairs = at::zeros({count, 2}, at::kFloat);
  std::ranges::copy(anchors, static_cast<Anchors*>(pairs.data_ptr()));
  return {inputs.to(device), pairs.to(device)};
}

Batch Batch::Rows(std::span<const std::int64_t> rows) const {
  const at::Tensor index = at::tensor(at::IntArrayRef(rows.data(), rows.size())).to(inputs.device());
  return {inputs.index_select(0, index), anchors.index_select(0, index)};
}

Batch Batch::Slice(std::int64_t begin, std::int64_t end) const {
  return {inputs.slice(0, begin, end), anchors.slice(0, begin, end)};
}

Batch Batch::Join(const Batch& other) const {
  return {at::cat({inputs, other.inputs}), at::cat({anchors, other.anchors})};
}

at::Tensor Batch::Values() const {
  return inputs.is_floating_point() ? inputs : inputs.to(at::kFloat).div_(255);
}

Network::Network(const EncoderSpec& spec, Weights& weights)
    : trunk_(MakeTrunk(spec, weights)),
      head_(weights, "head", trunk_->width(), spec.recipe == Recipe::kPaper ? 2 : 3) {
  if (spec.recipe == Recipe::kPaper) return;
  remoteness_slope_ = weights.Filled("anchors.remoteness_slope", 1, -1);
  contrast_slope_ = weights.Filled("anchors.contrast_slope", 1, -2);
  anchor_mean_ = weights.Untrained("anchors.mean", 2, 0);
  anchor_deviation_ = weights.Untrained("anchors.deviation", 2, 1);
}

void Network::Adapt(const Batch& members, Generator& generator) {
  constexpr std::int64_t kSampleRows = 4096;
  if (members.inputs.is_floating_point()) trunk_->Adapt(members.Slice(0, kSampleRows).Values(), generator);
}

void Network::SetAnchorScale(const AnchorScale& scale) {
  anchor_mean_.copy_(TensorOf(scale.mean));
  anchor_deviation_.copy_(TensorOf(scale.deviation));
}

at::Tensor Network::Tangents(const Batch& batch, Mode mode) const {
  const at::ScalarType type = mode == Mode::kTraining ? at::kFloat : at::kDouble;
  at::Tensor out = head_(trunk_->Forward(batch.Values(), mode)).to(type);
  if (!anchor_mean_.defined()) return out;
  const at::Tensor anchors = (batch.anchors.to(type) - anchor_mean_) / anchor_deviation_;
  const at::Tensor radius = at::softplus(out.select(1, 0)) - kMostLowering +
                            anchors.select(1, 0) * at::softplus(remoteness_slope_) +
                            anchors.select(1, 1) * at::softplus(contrast_slope_);
  const at::Tensor direction = out.slice(1, 1);
  return at::softplus(radius).unsqueeze(1) * direction / direction.norm(2, 1, true).clamp_min(1e-12);
}

}  // namespace hack
