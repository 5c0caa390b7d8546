#include "core/imaging/decode.h"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <string>

#include "core/errors/error.h"
#include "core/imaging/tiff_tags.h"

namespace hack {
namespace {

struct Decoded {
  cv::Mat image;
  std::uint64_t orientation = 1;  // as EXIF numbers them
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

// Only IMREAD_UNCHANGED keeps alpha, and it leaves the orientation to its caller.
Decoded Decode(std::string_view file, const ImageHeader& header) {
  const cv::_InputArray bytes(reinterpret_cast<const std::uint8_t*>(file.data()),
                              static_cast<int>(file.size()));
  std::vector<int> kinds;
  std::vector<cv::Mat> metadata;
  Decoded decoded;
  std::string detail;
  try {
    decoded.image = cv::imdecodeWithMetadata(bytes, kinds, metadata, cv::IMREAD_UNCHANGED);
  } catch (const cv::Exception& error) {
    detail = " (" + error.err + ")";
  }
  if (decoded.image.empty()) {
    throw Error(ErrorKind::kInvalid,
                "the " + std::string(header.format) + " data is corrupt or truncated" + detail);
  }
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] == cv::IMAGE_METADATA_EXIF && !metadata[i].empty())
      decoded.orientation = OrientationIn(metadata[i]);
  }
  return decoded;
}

void ToEightBits(cv::Mat& image) {
  switch (image.depth()) {
    case CV_8U:
      return;
    case CV_16U:
      return image.convertTo(image, CV_8U, 1.0 / 257);
    case CV_32F:
    case CV_64F:
      return image.convertTo(image, CV_8U, 255);
    default:
      throw Error(ErrorKind::kInvalid,
                  "the image has signed or 32-bit integer samples; save it with 8 or 16 unsigned bits");
  }
}

void PutOnWhite(cv::Mat& image) {
  const int colours = image.channels() - 1;
  if (colours != 1 && colours != 3) return;
  cv::Mat opaque(image.size(), CV_8UC(colours));
  for (int y = 0; y < image.rows; ++y) {
    const std::uint8_t* from = image.ptr(y);
    std::uint8_t* to = opaque.ptr(y);
    for (int x = 0; x < image.cols; ++x, from += colours + 1) {
      const int alpha = from[colours];
      for (int colour = 0; colour < colours; ++colour)
        *to++ = (from[colour] * alpha + 255 * (255 - alpha) + 127) / 255;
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

std::vector<std::uint8_t> DecodeImage(std::string_view file, const ImageHeader& header, FeatureShape shape) {
  auto [image, orientation] = Decode(file, header);
  ToEightBits(image);
  PutOnWhite(image);
  TurnUpright(image, orientation);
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
