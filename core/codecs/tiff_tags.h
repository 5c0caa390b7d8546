#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hack {

enum class TiffTag : std::uint16_t { kOrientation = 274, kExtraSamples = 338 };

// A whole-number tag from the first directory of a TIFF or BigTIFF file, or of an EXIF block, which has
// the same form. Throws Error if the directory is cut short.
std::optional<std::uint64_t> ReadTiffTag(std::string_view tiff, TiffTag tag);

// Of an EXIF block, from 1 to 8. Viewers show a picture with damaged EXIF as it is stored, which is 1.
int OrientationIn(std::string_view exif);

}  // namespace hack
