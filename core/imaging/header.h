#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hack {

struct ImageHeader {
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::string_view format;  // "JPEG", "PNG", ...

  // What OpenCV does not pass on.
  std::optional<std::uint64_t> transparent_grey;  // PNG: the decoded value that stands for no ink
  std::uint64_t white = 0;                        // PNM: the largest value; 0 for the type's own

  std::uint64_t pixels() const { return width * height; }
};

// Tells the format from the content and reads the size, without decoding. Throws Error with a reason for
// users if the file is empty, is not an image that can be decoded, is visibly cut short, or has more than
// `most_pixels`.
ImageHeader ReadImageHeader(std::string_view file, std::uint64_t most_pixels);

}  // namespace hack
