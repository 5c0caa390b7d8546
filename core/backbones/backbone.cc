#include "core/backbones/backbone.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>

#include "core/encoders/inference.h"
#include "core/encoders/network.h"
#include "core/integer/transformer.h"
#include "core/pretrained/frozen_network.h"

namespace hack {
namespace {

at::ScalarType TypeOf(Precision precision, const Device& device) {
  if (precision == Precision::kFloat16 && device.cuda) return at::kHalf;
  if (precision != Precision::kBfloat16) return at::kFloat;
  return (device.cuda ? gpu::Describe(device.index).has_bfloat16 : CpuHasBfloat16()) ? at::kBFloat16
                                                                                     : at::kFloat;
}

bool RunsInIntegers(const EncoderSpec& spec, const Device& device) {
  return spec.precision == Precision::kInt8 && !device.cuda && CpuSuitsIntegers();
}

// Each has unit length, and then takes in a little of those around it.
void AppendPatches(std::span<const at::Tensor> layers, std::int64_t count, int grid,
                   std::vector<Patches>& patches) {
  constexpr double kShareOfNeighbours = 0.3;
  const std::size_t first = patches.size();
  patches.resize(first + count, {.columns = grid, .rows = grid});
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    const at::Tensor tokens = layers[layer].slice(0, 0, count).to(at::kFloat);
    const at::Tensor maps = (tokens * (INT8_MAX / tokens.norm(2, 2, true).clamp_min(1e-12)))
                                .unflatten(1, {grid, grid})
                                .permute({0, 3, 1, 2});
    const at::Tensor around = at::avg_pool2d(maps, 3, 1, 1, /*ceil_mode=*/false, /*count_include_pad=*/false);
    const at::Tensor bytes =
        maps.lerp(around, kShareOfNeighbours).round_().permute({0, 2, 3, 1}).to(at::kChar).contiguous().cpu();
    for (std::int64_t i = 0; i < count; ++i) {
      const auto* const values = bytes[i].const_data_ptr<std::int8_t>();
      patches[first + i].layers[layer].assign(values, values + bytes.stride(0));
    }
  }
}

}  // namespace

struct Backbone::Loaded {
  at::ScalarType type;
  at::Tensor mean;
  at::Tensor deviation;
  std::unique_ptr<const FrozenNetwork> network;
};

Backbone::Backbone(const EncoderSpec& spec, std::string_view safetensors, const Device& device, int parts)
    : spec_(spec),
      device_(device),
      batch_size_(RunsInIntegers(spec, device) ? 1 : std::max(1, (device.cuda ? 32 : 8) / parts)) {
  const BackboneEntry& entry = spec.architecture.backbone();
  const at::ScalarType type = TypeOf(spec.precision, device);
  const Weights weights(safetensors, device);
  const auto for_each_channel = [&](at::ArrayRef<float> values) {
    return at::tensor(values).view({3, 1, 1}).to(weights.device());
  };
  const auto saved = [&](const std::string& name, at::IntArrayRef shape) {
    return weights.Saved(weights.IsSaved(entry.prefix + name) ? entry.prefix + name : name, shape);
  };
  OnDevice(device, [&] {
    loaded_ = std::make_unique<Loaded>(Loaded{
        type, for_each_channel(entry.normalisation.mean), for_each_channel(entry.normalisation.deviation),
        entry.make(
            {.saved = saved, .side = spec.size, .type = type, .in_integers = RunsInIntegers(spec, device)})});
  });
}

Backbone::~Backbone() = default;

Features Backbone::Embed(const Features& images) const { return Run(images, device_.cuda); }

Features Backbone::EmbedRepeatably(const Features& images) const { return Run(images, true); }

Features Backbone::Embed(const Features& images, std::vector<Patches>& patches) const {
  return Run(images, true, &patches);
}

Patches Backbone::PatchesOf(const Tiles& tiles) const {
  std::vector<Patches> parts;
  Run(tiles.images, !device_.cuda, &parts);  // on a GPU the batches' sizes depend on this picture alone
  const int grid = parts.front().rows;
  Patches whole{tiles.columns * grid, static_cast<int>(parts.size()) / tiles.columns * grid, tiles.picture};
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
    const std::size_t line = parts.front().layers[layer].size() / grid;
    for (int row = 0; row < whole.rows; ++row) {
      for (int column = 0; column < tiles.columns; ++column) {
        const auto part = std::span(parts[row / grid * tiles.columns + column].layers[layer])
                              .subspan(row % grid * line, line);
        whole.layers[layer].insert(whole.layers[layer].end(), part.begin(), part.end());
      }
    }
  }
  return whole;
}

// The images cross to a GPU in one copy, and the features come back in one.
Features Backbone::Run(const Features& images, bool padded, std::vector<Patches>* patches) const {
  Features rows(spec_.RowShape());
  if (images.empty()) return rows;
  const bool one_by_one = padded && !device_.cuda && spec_.architecture.backbone().repeatable_only_alone;
  const auto batch_size = static_cast<std::int64_t>(one_by_one ? 1 : batch_size_);
  Infer(device_, [&] {
    std::vector<at::Tensor> units;
    for (const at::Tensor& inputs : InputsOf(images).to(TorchDevice(device_)).split(batch_size)) {
      at::Tensor batch = ((ValuesOf(inputs) - loaded_->mean) / loaded_->deviation).to(loaded_->type);
      const std::int64_t count = batch.size(0);
      if (padded && count < batch_size)
        batch = at::constant_pad_nd(batch, {0, 0, 0, 0, 0, 0, 0, batch_size - count});
      std::vector<at::Tensor> layers;
      const FrozenNetwork& network = *loaded_->network;
      const at::Tensor features =
          (patches != nullptr ? network.ForwardWithPatches(batch, layers) : network.Forward(batch))
              .to(at::kFloat);
      if (patches != nullptr) AppendPatches(layers, count, spec_.PatchGrid(), *patches);
      units.push_back((features / features.norm(2, 1, true).clamp_min(1e-12)).slice(0, 0, count));
    }
    const at::Tensor all = at::cat(units).cpu().contiguous();
    TORCH_CHECK(all.isfinite().all().item<bool>(), "the backbone's features are not finite");
    for (std::size_t i = 0; i < images.size(); ++i) {
      const std::size_t width = rows.shape().Values();
      rows.Append(images.hash(i), BytesOf(std::span(all.const_data_ptr<float>() + i * width, width)));
    }
  });
  return rows;
}

// Matrices keep the size of what goes through them, scales are one, and shifts are zero.
std::string RandomWeights(const BackboneEntry& backbone) {
  const at::NoGradGuard no_gradients;
  Generator generator(0, backbone.name);
  Weights weights(generator, {});
  const auto draw = [&](const std::string& name, at::IntArrayRef shape) {
    if (shape.size() == 1)
      return weights.Filled(name, shape, name.ends_with("bias") || name.ends_with("mean") ? 0 : 1);
    return weights.Uniform(name, shape,
                           std::sqrt(3 / static_cast<double>(c10::multiply_integers(shape.slice(1)))));
  };
  backbone.make({.saved = draw, .side = backbone.sizes.usual});
  return weights.Save();
}

}  // namespace hack
