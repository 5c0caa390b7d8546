#include "core/backbones/backbone.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/tensor.h>

#include "core/backbones/frozen_network.h"
#include "core/encoders/inference.h"
#include "core/encoders/network.h"

namespace hack {
namespace {

at::ScalarType TypeOf(Precision precision) {
  return precision == Precision::kBfloat16 ? at::kBFloat16 : at::kFloat;
}

// Both networks were trained on images standardised by ImageNet's statistics.
at::Tensor Standardised(const at::Tensor& images) {
  const auto for_each_channel = [&](at::ArrayRef<float> values) {
    return at::tensor(values).view({3, 1, 1}).to(images.device());
  };
  return (images - for_each_channel({0.485F, 0.456F, 0.406F})) / for_each_channel({0.229F, 0.224F, 0.225F});
}

}  // namespace

Backbone::Backbone(const EncoderSpec& spec, std::string_view safetensors, const Device& device)
    : spec_(spec), device_(device), batch_size_(device.cuda ? 64 : 8) {
  Weights weights(safetensors, device);
  network_ = spec.architecture == Architecture::kDinov2Small
                 ? MakeDinov2Small(weights, spec.size, TypeOf(spec.precision))
                 : MakeResNet18(weights, TypeOf(spec.precision));
}

Backbone::~Backbone() = default;

Features Backbone::Embed(const Features& images) const { return Embed(images, false); }

Features Backbone::EmbedRepeatably(const Features& images) const { return Embed(images, true); }

Features Backbone::Embed(const Features& images, bool padded) const {
  Features rows(spec_.RowShape());
  if (images.empty()) return rows;
  Infer(device_, [&] {
    const at::Tensor on_host = device_.cuda ? InputsOf(images).pin_memory() : InputsOf(images);
    const at::Tensor all = on_host.to(TorchDevice(device_), on_host.scalar_type(), /*non_blocking=*/true);
    // With AVX2, oneDNN's matrix product sums its last rows in another order, so an image's place matters
    // too.
    const bool one_by_one = padded && !device_.cuda && spec_.architecture == Architecture::kDinov2Small;
    const auto batch_size = static_cast<std::int64_t>(one_by_one ? 1 : batch_size_);
    for (std::int64_t begin = 0; begin < all.size(0); begin += batch_size) {
      at::Tensor batch = Standardised(ValuesOf(all.slice(0, begin, begin + batch_size)));
      const std::int64_t count = batch.size(0);
      if (padded) batch = at::constant_pad_nd(batch, {0, 0, 0, 0, 0, 0, 0, batch_size - count});
      const at::Tensor features = network_->Forward(batch.to(TypeOf(spec_.precision))).to(at::kFloat);
      const at::Tensor unit = (features / features.norm(2, 1, true).clamp_min(1e-12)).cpu().contiguous();
      for (std::int64_t i = 0; i < count; ++i) {
        rows.Append(images.hash(begin + i),
                    BytesOf(std::span(unit[i].const_data_ptr<float>(), rows.shape().Values())));
      }
    }
  });
  return rows;
}

}  // namespace hack
