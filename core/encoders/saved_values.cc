#include "core/encoders/saved_values.h"

#include <algorithm>
#include <cmath>

#include "core/errors/error.h"

namespace hack {
namespace {

const TensorView& TensorNamed(const TensorViews& tensors, const std::string& name) {
  const auto found = tensors.find(name);
  RequireIntact(found != tensors.end(), name);
  return found->second;
}

}  // namespace

void RequireIntact(bool holds, std::string_view what) {
  if (!holds)
    throw Error(ErrorCode::kCorrupt, "part of the model is missing or damaged: " + std::string(what));
}

TensorView ViewOf(std::span<const float> values) { return {"F32", {std::ssize(values)}, BytesOf(values)}; }

std::vector<float> FloatsIn(const TensorViews& tensors, const std::string& name) {
  const TensorView& tensor = TensorNamed(tensors, name);
  RequireIntact(tensor.type == "F32", name);
  std::vector<float> values(tensor.bytes.size() / sizeof(float));
  std::ranges::copy(tensor.bytes, reinterpret_cast<std::uint8_t*>(values.data()));
  RequireIntact(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }), name);
  return values;
}

void AddRows(TensorViews& tensors, const std::string& prefix, const Features& rows) {
  const auto count = static_cast<std::int64_t>(rows.size());
  const FeatureShape& shape = rows.shape();
  const std::span hashes(reinterpret_cast<const std::uint8_t*>(rows.hashes().data()),
                         rows.hashes().size_bytes());
  tensors[prefix + "hashes"] = {"U8", {count, sizeof(InputHash)}, hashes};
  tensors[prefix + "rows"] =
      shape.IsVector() ? TensorView{"F32", {count, shape.width}, rows.bytes()}
                       : TensorView{"U8", {count, shape.channels, shape.side, shape.side}, rows.bytes()};
}

Features RowsIn(const TensorViews& tensors, const std::string& prefix, FeatureShape shape) {
  Features rows(shape);
  rows.AppendPacked(TensorNamed(tensors, prefix + "hashes").bytes,
                    TensorNamed(tensors, prefix + "rows").bytes);
  RequireIntact(!rows.empty(), prefix + "rows");
  return rows;
}

std::string Joined(std::string_view safetensors, const TensorViews& more) {
  TensorViews tensors = ReadSafetensors(safetensors);
  tensors.insert(more.begin(), more.end());
  return WriteSafetensors(tensors);
}

}  // namespace hack
