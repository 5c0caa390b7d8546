#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hack {

enum class TiffTag : std::uint16_t {
  kWidth = 256,
  kHeight = 257,
  kOrientation = 274,
  kSamples = 277,
  kExtraSamples = 338
};

// A whole-number tag from the first directory of a TIFF or BigTIFF file, or of an EXIF block, which has
// the same form. Throws Error if the directory is cut short.
std::optional<std::uint64_t> ReadTiffTag(std::string_view tiff, TiffTag tag);

}  // namespace hack
