#pragma once

// For codecs/ only: each format's two functions, and what they share. A Read function gives the header, and a
// Decode function the samples. Both throw Error with a reason for users.

#include <memory>
#include <string>
#include <string_view>

#include "core/codecs/raster.h"
#include "core/errors/error.h"

namespace hack {

struct Encoded {
  std::string_view file;
  const ImageHeader& header;
  const RasterRequest& request;
};

// Owns a C library's handle.
template <typename Handle, typename Result>
auto Owned(Handle* handle, Result (*release)(Handle*)) {
  return std::unique_ptr<Handle, Result (*)(Handle*)>(handle, release);
}

inline const std::uint8_t* FirstByteOf(std::string_view file) {
  return reinterpret_cast<const std::uint8_t*>(file.data());
}

// A library's message, which may quote a file whose bytes are not text.
std::string Quoted(std::string_view message);
// A library has failed. If the C library has refused it memory meanwhile, this throws std::bad_alloc instead.
Error Undecodable(std::string_view format, std::string_view detail = {});
// The file is valid, but of a kind that cannot be read, such as "complex samples".
Error Unsupported(std::string_view format, std::string_view kind);

// OpenCV is right for PNG, GIF, WebP, PNM, and the usual kinds of JPEG and BMP.
Raster DecodeWithOpenCv(std::string_view file, std::string_view format, int flags);
Raster DecodeUsual(const Encoded& image);

ImageHeader ReadPng(std::string_view file);
Raster DecodePng(const Encoded& image);
ImageHeader ReadGif(std::string_view file);
ImageHeader ReadWebp(std::string_view file);
ImageHeader ReadPnm(std::string_view file);
Raster DecodePnm(const Encoded& image);

ImageHeader ReadBmp(std::string_view file);
Raster DecodeBmp(const Encoded& image);

ImageHeader ReadJpeg(std::string_view file);
// For a file within the limits. One that lacks its end marker takes a decoding to tell from a truncated one.
void RequireWholeJpeg(std::string_view file);
Raster DecodeJpeg(const Encoded& image);

ImageHeader ReadTiff(std::string_view file);
Raster DecodeTiff(const Encoded& image);

ImageHeader ReadHeif(std::string_view file);  // AVIF and HEIC share a container
Raster DecodeAvif(const Encoded& image);
Raster DecodeHeic(const Encoded& image);

ImageHeader ReadJpegXl(std::string_view file);
Raster DecodeJpegXl(const Encoded& image);

ImageHeader ReadJpeg2000(std::string_view file);
Raster DecodeJpeg2000(const Encoded& image);

ImageHeader ReadDicom(std::string_view file);
Raster DecodeDicom(const Encoded& image);

}  // namespace hack
