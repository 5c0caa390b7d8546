#include "core/scoring/bank.h"

#include "core/encoders/safetensors.h"
#include "core/errors/error.h"

namespace hack {

std::string SaveBank(const Features& bank) {
  const auto count = static_cast<std::int64_t>(bank.size());
  const FeatureShape& shape = bank.shape();
  const std::span hashes(reinterpret_cast<const std::uint8_t*>(bank.hashes().data()),
                         bank.hashes().size_bytes());
  const TensorView rows =
      shape.IsVector() ? TensorView{"F32", {count, shape.width}, bank.bytes()}
                       : TensorView{"U8", {count, shape.channels, shape.side, shape.side}, bank.bytes()};
  return WriteSafetensors({{"hashes", {"U8", {count, sizeof(InputHash)}, hashes}}, {"rows", rows}});
}

Features LoadBank(std::string_view safetensors, FeatureShape shape) {
  TensorViews tensors = ReadSafetensors(safetensors);
  Features bank(shape);
  bank.AppendPacked(tensors["hashes"].bytes, tensors["rows"].bytes);
  if (bank.empty()) throw Error(ErrorCode::kCorrupt, "a class's bank is empty");
  return bank;
}

}  // namespace hack
