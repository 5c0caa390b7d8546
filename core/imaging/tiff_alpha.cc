#include "core/imaging/tiff_alpha.h"

#include <tiffio.h>

#include <memory>
#include <sstream>
#include <tiffio.hxx>

#include "core/errors/error.h"

namespace hack {

cv::Mat DecodeGreyAlphaTiff(std::string_view file, const ImageHeader& header) {
  std::istringstream stream{std::string(file)};
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(TIFFStreamOpen("image", &stream), TIFFClose);
  if (!tiff) return {};
  std::uint16_t bits = 0;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_BITSPERSAMPLE, &bits);
  cv::Mat image(static_cast<int>(header.height), static_cast<int>(header.width),
                bits == 16 ? CV_16UC2 : CV_8UC2);
  if (TIFFIsTiled(tiff.get()) != 0 || TIFFScanlineSize64(tiff.get()) != image.step[0]) {
    throw Error(ErrorCode::kInvalid,
                "a grey TIFF with alpha is read only in interleaved strips of 8 or 16 bits; save it as PNG");
  }
  for (int y = 0; y < image.rows; ++y) {
    if (TIFFReadScanline(tiff.get(), image.ptr(y), y, 0) < 0) return {};
  }
  return image;
}

}  // namespace hack
