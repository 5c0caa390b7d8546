// OpenCV knows only a few of the bit fields that a BMP file may have, and never scales them to white, so
// those are unpacked here.

#include <array>
#include <cstdlib>
#include <opencv2/imgcodecs.hpp>

#include "core/codecs/byte_reader.h"
#include "core/codecs/codecs.h"

namespace hack {
namespace {

using BitMasks = std::array<std::uint64_t, 4>;  // red, green, blue and alpha

Raster UnpackFields(const ByteReader& reader, const ImageHeader& header, const BitMasks& masks) {
  const std::uint64_t pixel_bytes = reader.Number(28, 2) / 8;
  const std::uint64_t stride = (header.width * pixel_bytes + 3) / 4 * 4;
  const std::uint64_t start = reader.Number(10, 4);
  const bool top_down = static_cast<std::int32_t>(reader.Number(22, 4)) < 0;
  reader.Text(start, stride * (header.height - 1) + header.width * pixel_bytes);
  cv::Mat4b pixels(static_cast<int>(header.height), static_cast<int>(header.width));
  bool has_alpha = false;  // viewers ignore an alpha that is zero everywhere
  for (int y = 0; y < pixels.rows; ++y) {
    const std::uint64_t row = start + stride * (top_down ? y : pixels.rows - 1 - y);
    for (int x = 0; x < pixels.cols; ++x) {
      const std::uint64_t packed = reader.Number(row + x * pixel_bytes, pixel_bytes);
      for (int band = 0; band < 4; ++band) {
        const std::uint64_t mask = masks[band];
        pixels(y, x)[band] = mask == 0 ? 0 : ((packed & mask) * 255 + mask / 2) / mask;
      }
      has_alpha |= pixels(y, x)[3] != 0;
    }
  }
  if (!has_alpha) pixels += cv::Scalar(0, 0, 0, 255);
  return {.samples = pixels, .alpha = 3};
}

}  // namespace

ImageHeader ReadBmp(std::string_view file) {
  const ByteReader reader(file, std::endian::little);
  const std::uint64_t header_bytes = reader.Number(14, 4);
  if (header_bytes == 12) return {reader.Number(18, 2), reader.Number(20, 2)};
  if (header_bytes > 124) return {};
  const std::int64_t height = static_cast<std::int32_t>(reader.Number(22, 4));  // negative if top-down
  return {reader.Number(18, 4), static_cast<std::uint64_t>(std::abs(height))};
}

Raster DecodeBmp(const Encoded& image) {
  constexpr std::uint64_t kFields = 3;
  constexpr std::uint64_t kEmbeddedJpeg = 4;
  constexpr std::uint64_t kEmbeddedPng = 5;
  constexpr std::uint64_t kFieldsWithAlpha = 6;
  const ByteReader reader(image.file, std::endian::little);
  const std::uint64_t header_bytes = reader.Number(14, 4);
  if (header_bytes < 40) return DecodeWithOpenCv(image.file, "BMP", cv::IMREAD_COLOR);  // or it would be grey
  const std::uint64_t bits = reader.Number(28, 2);
  const std::uint64_t compression = reader.Number(30, 4);
  if (compression == kEmbeddedJpeg || compression == kEmbeddedPng)
    throw Unsupported("BMP", "a JPEG or PNG file inside it");
  if (bits == 2) throw Unsupported("BMP", "2 bits a pixel");
  BitMasks masks = bits == 16 ? BitMasks{0x7C00, 0x3E0, 0x1F, 0} : BitMasks{};
  if ((compression == kFields || compression == kFieldsWithAlpha) && (bits == 16 || bits == 32)) {
    const int count = header_bytes >= 56 || compression == kFieldsWithAlpha ? 4 : 3;
    for (int band = 0; band < count; ++band) masks[band] = reader.Number(54 + 4 * band, 4);
  }
  Raster raster = masks == BitMasks{} ? DecodeUsual(image) : UnpackFields(reader, image.header, masks);
  if (header_bytes == 124 && reader.Text(70, 4) == "DEBM")
    raster.profile = reader.Text(14 + reader.Number(126, 4), reader.Number(130, 4));
  return raster;
}

}  // namespace hack
