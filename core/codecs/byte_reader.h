#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "core/errors/error.h"

namespace hack {

// Bounds-checked fields of a file. Reading past the end throws Error.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, std::endian order) : bytes_(bytes), order_(order) {}

  std::string_view Text(std::uint64_t offset, std::uint64_t length) const {
    if (offset > bytes_.size() || length > bytes_.size() - offset) throw Truncated();
    return bytes_.substr(offset, length);
  }

  std::uint64_t Number(std::uint64_t offset, std::uint64_t length) const {
    const std::string_view field = Text(offset, length);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < length; ++i) {
      value = value << 8 | static_cast<std::uint8_t>(field[order_ == std::endian::big ? i : length - 1 - i]);
    }
    return value;
  }

  static Error Truncated() { return {ErrorCode::kInvalid, "the file is truncated"}; }

 private:
  std::string_view bytes_;
  std::endian order_;
};

}  // namespace hack
