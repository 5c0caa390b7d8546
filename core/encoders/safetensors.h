#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hack {

// One tensor of a safetensors file. It borrows its bytes, which are little-endian and may be unaligned.
struct TensorView {
  std::string type;  // the format's name for it: "F32", "U8"
  std::vector<std::int64_t> shape;
  std::span<const std::uint8_t> bytes;
};

using TensorViews = std::map<std::string, TensorView>;

// Names must need no escaping in JSON.
std::string WriteSafetensors(const TensorViews& tensors);

// The views point into `file`. Throws Error unless each tensor lies inside it and is as long as its shape.
TensorViews ReadSafetensors(std::string_view file);

}  // namespace hack
