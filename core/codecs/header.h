#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hack {

struct ImageHeader {
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::string_view format;  // "JPEG", "PNG", ...

  // Formats that only hold pictures for display may leave these as they are.
  std::uint64_t bands = 3;         // without alpha
  std::uint64_t sample_bytes = 1;  // once decoded
  bool has_more_pages = false;
  bool alpha_may_be_band =
      false;  // programs that write TIFF call any fourth band alpha, unless told otherwise

  std::uint64_t pixels() const { return width * height; }
  // Whether how to show it takes a choice: of a range, of bands or of a page.
  bool NeedsChoices() const { return sample_bytes > 1 || (bands != 1 && bands != 3) || has_more_pages; }
};

// Tells the format from the content and reads the size, without decoding. Throws Error with a reason for
// users if the file is empty, is not an image that can be decoded, is visibly cut short, or has more than
// `most_pixels`.
ImageHeader ReadImageHeader(std::string_view file, std::uint64_t most_pixels);

// A file that decodes just as this one does, for sending on. A JPEG file loses what no decoder here reads:
// phones add a video, a depth map or a second picture. Any other is returned as it is.
std::string Trimmed(std::string file);

}  // namespace hack
