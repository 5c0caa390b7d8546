#include "core/details/projection.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <bit>
#include <string>

#include "core/encoders/inference.h"
#include "core/encoders/principal_components.h"
#include "core/encoders/saved_values.h"

namespace hack {
namespace {

constexpr auto kCodeColumns = static_cast<std::int64_t>(kCodeWidth);

std::string AxesName(std::size_t layer) { return "patches.axes." + std::to_string(layer); }
std::string OffsetsName(std::size_t layer) { return "patches.offsets." + std::to_string(layer); }

at::Tensor LayerOf(const Patches& patches, std::size_t layer) {
  auto* const bytes = const_cast<std::int8_t*>(patches.layers[layer].data());  // only read
  return at::from_blob(bytes, {std::ssize(patches.layers[layer])}, at::kChar)
      .view({static_cast<std::int64_t>(patches.size()), -1});
}

std::vector<float> FloatsFrom(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.contiguous();
  return {dense.const_data_ptr<float>(), dense.const_data_ptr<float>() + dense.numel()};
}

// It keeps distances in proportion, and gives every value of a code the same spread, so that one step suits
// all.
at::Tensor HadamardMatrix() {
  std::vector<float> signs(kCodeWidth * kCodeWidth);
  for (std::size_t i = 0; i < signs.size(); ++i)
    signs[i] = std::popcount((i / kCodeWidth) & (i % kCodeWidth)) % 2 == 0 ? 1 : -1;
  return at::tensor(signs).view({kCodeColumns, kCodeColumns});
}

}  // namespace

Projection::Projection(std::span<const Patches> sample) {
  constexpr std::int64_t kMostRows = 8192;
  constexpr double kDeviations = 4.5;  // that a code's values reach
  Infer({}, [&] {
    for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
      std::vector<at::Tensor> parts;
      for (const Patches& patches : sample) parts.push_back(LayerOf(patches, layer));
      const at::Tensor all = at::cat(parts);
      // An odd stride does not keep to a few columns of the pictures.
      const at::Tensor rows = all.slice(0, 0, all.size(0), (all.size(0) / kMostRows) | 1).to(at::kFloat);
      Generator generator(0, "patches");
      const PrincipalComponents found = FindPrincipalComponents(rows, kCodeColumns, generator);
      const at::Tensor blended = found.axes.mm(HadamardMatrix());
      const at::Tensor axes = (blended * (INT8_MAX / blended.abs().max().clamp_min(1e-12))).round();
      const at::Tensor offsets = found.mean.flatten().matmul(axes).round();
      const at::Tensor deviation = (rows.mm(axes) - offsets).square().mean().sqrt().clamp_min(INT8_MAX);
      axes_[layer] = FloatsFrom(axes);
      offsets_[layer] = FloatsFrom(at::cat({offsets, (kCodePeak / (kDeviations * deviation)).view({1})}));
    }
  });
}

Projection::Projection(const TensorViews& tensors, std::size_t width) {
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
    axes_[layer] = FloatsIn(tensors, AxesName(layer));
    offsets_[layer] = FloatsIn(tensors, OffsetsName(layer));
    RequireIntact(axes_[layer].size() == width * kCodeWidth, AxesName(layer));
    RequireIntact(offsets_[layer].size() == kCodeWidth + 1, OffsetsName(layer));
  }
}

void Projection::AddTo(TensorViews& tensors) const {
  for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
    tensors[AxesName(layer)] = ViewOf(axes_[layer]);
    tensors[OffsetsName(layer)] = ViewOf(offsets_[layer]);
  }
}

CodedPicture Projection::Code(const Patches& patches, std::int32_t owner) const {
  CodedPicture coded{patches.columns, patches.rows};
  Infer({}, [&] {
    for (std::size_t layer = 0; layer < kPatchLayers; ++layer) {
      const at::Tensor axes = at::from_blob(const_cast<float*>(axes_[layer].data()),  // only read
                                            {std::ssize(axes_[layer]) / kCodeColumns, kCodeColumns});
      const at::Tensor products = LayerOf(patches, layer).to(at::kFloat).mm(axes);
      const at::Tensor codes = products.sub_(at::tensor(offsets_[layer]).slice(0, 0, kCodeColumns))
                                   .mul_(offsets_[layer].back())
                                   .nan_to_num_()
                                   .round_()
                                   .clamp_(-kCodePeak, kCodePeak)
                                   .to(at::kChar);
      const auto* const values = codes.const_data_ptr<std::int8_t>();
      coded.layers[layer] = {{values, values + codes.numel()}, std::vector(patches.size(), owner)};
    }
  });
  return coded;
}

}  // namespace hack
