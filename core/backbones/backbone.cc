#include "core/backbones/backbone.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/tensor.h>

#include "core/encoders/inference.h"
#include "core/encoders/network.h"
#include "core/pretrained/frozen_network.h"

namespace hack {
namespace {

at::ScalarType TypeOf(Precision precision) {
  return precision == Precision::kBfloat16 ? at::kBFloat16 : at::kFloat;
}

at::Tensor Normalised(const at::Tensor& images, const Normalisation& normalisation) {
  const auto for_each_channel = [&](at::ArrayRef<float> values) {
    return at::tensor(values).view({3, 1, 1}).to(images.device());
  };
  return (images - for_each_channel(normalisation.mean)) / for_each_channel(normalisation.deviation);
}

}  // namespace

Backbone::Backbone(const EncoderSpec& spec, std::string_view safetensors, const Device& device)
    : spec_(spec), device_(device), batch_size_(device.cuda ? 64 : 8) {
  const Weights weights(safetensors, device);
  network_ = spec.architecture.backbone().make({.saved = std::bind_front(&Weights::Saved, &weights),
                                                .side = spec.size,
                                                .type = TypeOf(spec.precision)});
}

Backbone::~Backbone() = default;

Features Backbone::Embed(const Features& images) const { return Embed(images, false); }

Features Backbone::EmbedRepeatably(const Features& images) const { return Embed(images, true); }

Features Backbone::Embed(const Features& images, bool padded) const {
  Features rows(spec_.RowShape());
  if (images.empty()) return rows;
  const BackboneEntry& entry = spec_.architecture.backbone();
  Infer(device_, [&] {
    const at::Tensor on_host = device_.cuda ? InputsOf(images).pin_memory() : InputsOf(images);
    const at::Tensor all = on_host.to(TorchDevice(device_), on_host.scalar_type(), /*non_blocking=*/true);
    const bool one_by_one = padded && !device_.cuda && entry.repeatable_only_alone;
    const auto batch_size = static_cast<std::int64_t>(one_by_one ? 1 : batch_size_);
    for (std::int64_t begin = 0; begin < all.size(0); begin += batch_size) {
      at::Tensor batch = Normalised(ValuesOf(all.slice(0, begin, begin + batch_size)), entry.normalisation);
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
