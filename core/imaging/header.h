#pragma once

#include <cstdint>
#include <string_view>

namespace hack {

struct ImageHeader {
  std::string_view format;  // "JPEG", "PNG", ...
  std::uint64_t width = 0;
  std::uint64_t height = 0;

  std::uint64_t pixels() const { return width * height; }
};

// Tells the format from the content and reads the size, without decoding. Throws Error with a reason for
// users if the file is empty, is not an image that can be decoded, is visibly cut short, or has more than
// `most_pixels`.
ImageHeader ReadImageHeader(std::string_view file, std::uint64_t most_pixels);

}  // namespace hack
