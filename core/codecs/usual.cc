// The formats that OpenCV decodes, and what it does not pass on about them.

#include <opencv2/imgcodecs.hpp>

#include <charconv>
#include <optional>
#include <vector>

#include "core/codecs/byte_reader.h"
#include "core/codecs/codecs.h"
#include "core/codecs/tiff_tags.h"

namespace hack {
namespace {

struct PngFacts {
  ImageHeader header;
  std::optional<std::uint64_t> transparent_grey;  // the decoded value that stands for no ink
};

PngFacts WalkPng(std::string_view file) {
  const ByteReader reader(file, std::endian::big);
  const std::uint64_t bits = reader.Number(24, 1);
  const bool grey = reader.Number(25, 1) == 0;
  PngFacts facts{
      {.width = reader.Number(16, 4), .height = reader.Number(20, 4), .sample_bytes = bits > 8 ? 2U : 1U}};
  std::uint64_t chunk = 8;
  for (; reader.Text(chunk + 4, 4) != "IEND"; chunk += 12 + reader.Number(chunk, 4)) {
    if (!grey || bits == 0 || reader.Text(chunk + 4, 4) != "tRNS") continue;
    facts.transparent_grey = reader.Number(chunk + 8, 2) * (bits < 8 ? 255 / ((1 << bits) - 1) : 1);
  }
  reader.Text(chunk + 8, reader.Number(chunk, 4));  // OpenCV makes room for whatever length a chunk claims
  return facts;
}

struct PnmFacts {
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::uint64_t largest = 255;
};

PnmFacts WalkPnm(std::string_view file) {
  std::size_t at = 2;
  const auto number = [&] {
    while ((at = file.find_first_not_of(" \t\r\n", at)) < file.size() && file[at] == '#')
      at = file.find('\n', at);
    if (at >= file.size()) throw ByteReader::Truncated();
    std::uint64_t value = 0;
    at = std::from_chars(file.begin() + at, file.end(), value).ptr - file.begin();
    return value;
  };
  PnmFacts facts{.width = number(), .height = number()};
  if (file[1] != '1' && file[1] != '4') facts.largest = number();  // those have one bit a pixel
  return facts;
}

}  // namespace

Raster DecodeWithOpenCv(std::string_view file, std::string_view format, int flags) {
  std::vector<int> types;
  std::vector<cv::Mat> metadata;
  Raster raster{.samples = cv::imdecodeWithMetadata({FirstByteOf(file), static_cast<int>(file.size())}, types,
                                                    metadata, flags)};
  if (raster.samples.empty()) throw Undecodable(format);
  const int channels = raster.samples.channels();
  raster.is_bgr = channels >= 3;
  if (channels % 2 == 0) raster.alpha = channels - 1;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const std::string_view block(metadata[i].ptr<char>(), metadata[i].total());
    if (types[i] == cv::IMAGE_METADATA_EXIF) raster.orientation = OrientationIn(block);
    if (types[i] == cv::IMAGE_METADATA_ICCP) raster.profile = block;
  }
  return raster;
}

Raster DecodeUsual(const Encoded& image) {
  return DecodeWithOpenCv(image.file, image.header.format, cv::IMREAD_UNCHANGED);
}

ImageHeader ReadPng(std::string_view file) { return WalkPng(file).header; }

Raster DecodePng(const Encoded& image) {
  Raster raster = DecodeUsual(image);
  const std::optional<std::uint64_t> key = WalkPng(image.file).transparent_grey;
  if (!key || raster.samples.channels() != 1) return raster;
  cv::Mat alpha(raster.samples.size(), raster.samples.type(), cv::Scalar(UINT16_MAX));
  alpha.setTo(0, raster.samples == static_cast<double>(*key));
  cv::merge(std::vector{raster.samples, alpha}, raster.samples);
  raster.alpha = 1;
  return raster;
}

ImageHeader ReadGif(std::string_view file) {
  const ByteReader reader(file, std::endian::little);
  return {reader.Number(6, 2), reader.Number(8, 2)};
}

ImageHeader ReadWebp(std::string_view file) {
  const ByteReader reader(file, std::endian::little);
  reader.Text(8, reader.Number(4, 4));
  const std::string_view chunk = reader.Text(12, 4);
  if (chunk == "VP8X") return {reader.Number(24, 3) + 1, reader.Number(27, 3) + 1};
  if (chunk == "VP8L")
    return {(reader.Number(21, 4) & 0x3FFF) + 1, (reader.Number(21, 4) >> 14 & 0x3FFF) + 1};
  return {reader.Number(26, 2) & 0x3FFF, reader.Number(28, 2) & 0x3FFF};
}

ImageHeader ReadPnm(std::string_view file) {
  const PnmFacts facts = WalkPnm(file);
  return {.width = facts.width, .height = facts.height, .sample_bytes = facts.largest > 255 ? 2U : 1U};
}

Raster DecodePnm(const Encoded& image) {
  Raster raster = DecodeUsual(image);
  const std::uint64_t largest = WalkPnm(image.file).largest;
  const bool scaled_by_decoder = image.file[1] <= '3' && largest <= 255;
  // Cameras write 65535 whatever their sensor's range.
  if (!scaled_by_decoder && largest != UINT16_MAX) raster.white = static_cast<double>(largest);
  return raster;
}

}  // namespace hack
