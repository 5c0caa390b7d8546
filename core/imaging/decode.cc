#include "core/imaging/decode.h"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <string>

#include "core/errors/error.h"
#include "core/imaging/measure.h"
#include "core/imaging/thumbnail.h"
#include "core/imaging/tiff_alpha.h"
#include "core/imaging/tiff_tags.h"

namespace hack {
namespace {

struct Decoded {
  cv::Mat image;
  std::uint64_t orientation = 1;  // as EXIF numbers them
  bool premultiplied = false;
};

std::uint64_t OrientationIn(const cv::Mat& exif) {
  std::string_view tiff(exif.ptr<char>(), exif.total());
  if (tiff.starts_with("Exif") && tiff.size() > 6) tiff.remove_prefix(6);
  try {
    return ReadTiffTag(tiff, TiffTag::kOrientation).value_or(1);
  } catch (const Error&) {
    return 1;  // viewers show a picture with damaged EXIF as it is stored
  }
}

// Only IMREAD_UNCHANGED keeps alpha. A JPEG has none, and a large one is decoded several times faster at a
// fraction of its size, as long as that leaves each side four times what is wanted.
int FlagsFor(const ImageHeader& header, int side) {
  const std::uint64_t spare = std::min(header.width, header.height) / (4 * side);
  if (header.format != "JPEG" || spare < 2) return cv::IMREAD_UNCHANGED;
  if (spare >= 8) return cv::IMREAD_IGNORE_ORIENTATION | cv::IMREAD_REDUCED_COLOR_8;
  return cv::IMREAD_IGNORE_ORIENTATION |
         (spare >= 4 ? cv::IMREAD_REDUCED_COLOR_4 : cv::IMREAD_REDUCED_COLOR_2);
}

Decoded Decode(std::string_view file, const ImageHeader& header, int side) {
  const cv::_InputArray bytes(reinterpret_cast<const std::uint8_t*>(file.data()),
                              static_cast<int>(file.size()));
  std::vector<int> metadata_types;
  std::vector<cv::Mat> metadata;
  Decoded decoded;
  std::string detail;
  const auto tag = [&](TiffTag wanted) {
    return header.format == "TIFF" ? ReadTiffTag(file, wanted).value_or(0) : 0;
  };
  const bool grey_with_alpha = tag(TiffTag::kSamples) == 2;
  if (grey_with_alpha) decoded.orientation = tag(TiffTag::kOrientation);
  try {
    decoded.image = grey_with_alpha
                        ? DecodeGreyAlphaTiff(file, header)
                        : cv::imdecodeWithMetadata(bytes, metadata_types, metadata, FlagsFor(header, side));
  } catch (const cv::Exception& error) {
    detail = " (" + error.err + ")";
  }
  if (decoded.image.empty()) {
    throw Error(ErrorCode::kInvalid,
                "the " + std::string(header.format) + " data is corrupt or truncated" + detail);
  }
  for (std::size_t i = 0; i < metadata_types.size(); ++i) {
    if (metadata_types[i] == cv::IMAGE_METADATA_EXIF && !metadata[i].empty())
      decoded.orientation = OrientationIn(metadata[i]);
  }
  // A TIFF's alpha is stored multiplied in (1) or apart (2), and for 8-bit colour its decoder multiplies that
  // in.
  const std::uint64_t alpha = tag(TiffTag::kExtraSamples);
  decoded.premultiplied = alpha == 1 || (alpha == 2 && decoded.image.type() == CV_8UC4);
  return decoded;
}

void ToEightBits(cv::Mat& image, const ImageHeader& header) {
  if (header.transparent_grey && image.channels() == 1)
    image.setTo(UINT16_MAX, image == static_cast<double>(*header.transparent_grey));
  if (header.white != 0) return image.convertTo(image, CV_8U, 255.0 / static_cast<double>(header.white));
  switch (image.depth()) {
    case CV_8U:
      return;
    case CV_16U:
      return image.convertTo(image, CV_8U, 1.0 / 257);
    case CV_32F:
    case CV_64F:
      return image.convertTo(image, CV_8U, 255);
    default:
      throw Error(ErrorCode::kInvalid,
                  "the image has signed or 32-bit integer samples; save it with 8 or 16 unsigned bits");
  }
}

void PutOnWhite(cv::Mat& image, bool premultiplied) {
  const int colours = image.channels() - 1;
  if (colours != 1 && colours != 3) return;
  cv::Mat opaque(image.size(), CV_8UC(colours));
  for (int y = 0; y < image.rows; ++y) {
    const std::uint8_t* from = image.ptr(y);
    std::uint8_t* to = opaque.ptr(y);
    for (int x = 0; x < image.cols; ++x, from += colours + 1) {
      const int alpha = from[colours];
      const int weight = premultiplied ? 255 : alpha;
      for (int colour = 0; colour < colours; ++colour)
        *to++ = std::min(255, (from[colour] * weight + 127) / 255 + 255 - alpha);
    }
  }
  image = opaque;
}

void TurnUpright(cv::Mat& image, std::uint64_t orientation) {
  if (orientation >= 5 && orientation <= 8) image = cv::Mat(image.t());
  if (orientation == 2 || orientation == 6) cv::flip(image, image, 1);
  if (orientation == 3 || orientation == 7) cv::flip(image, image, -1);
  if (orientation == 4 || orientation == 8) cv::flip(image, image, 0);
}

// INTER_AREA averages only while neither side grows, so shrinking comes first.
void Resize(cv::Mat& image, int side) {
  const cv::Size shrunk(std::min(image.cols, side), std::min(image.rows, side));
  if (image.size() != shrunk) cv::resize(image, image, shrunk, 0, 0, cv::INTER_AREA);
  if (shrunk != cv::Size(side, side)) cv::resize(image, image, {side, side}, 0, 0, cv::INTER_CUBIC);
}

}  // namespace

void ConfigureImaging() {
  cv::setNumThreads(0);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
}

std::vector<std::uint8_t> DecodeImage(std::string_view file, const ImageHeader& header, FeatureShape shape,
                                      std::string* thumbnail, Shot* shot) {
  auto [image, orientation, premultiplied] = Decode(file, header, shape.side);
  ToEightBits(image, header);
  PutOnWhite(image, premultiplied);
  TurnUpright(image, orientation);
  if (thumbnail != nullptr) *thumbnail = EncodeThumbnail(image);
  if (shot != nullptr) *shot = MeasureShot(image, header);
  // A grey picture goes through the same arithmetic however many channels it was saved with.
  if (image.channels() == 1) cv::cvtColor(image, image, cv::COLOR_GRAY2BGR);
  Resize(image, shape.side);
  if (shape.channels == 1) cv::cvtColor(image, image, cv::COLOR_BGR2GRAY);

  std::vector<std::uint8_t> planes(shape.RowBytes());
  for (int channel = 0; channel < shape.channels; ++channel) {
    cv::Mat plane(image.size(), CV_8U, &planes[channel * image.total()]);
    cv::extractChannel(image, plane, shape.channels - 1 - channel);
  }
  return planes;
}

std::uint64_t DecodingBytes(const ImageHeader& header) {
  // Two copies at once: of 8-bit colour for JPEG, otherwise of up to 16-bit colour with alpha.
  return header.pixels() * (header.format == "JPEG" ? 6 : 16);
}

bool LooksGrey(std::span<const std::uint8_t> planes) {
  const std::size_t pixels = planes.size() / 3;
  std::size_t spread = 0;
  for (std::size_t i = 0; i < pixels; ++i) {
    const auto [least, most] = std::minmax({planes[i], planes[pixels + i], planes[2 * pixels + i]});
    spread += most - least;
  }
  return spread <= 2 * pixels;
}

}  // namespace hack
