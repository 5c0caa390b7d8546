#include "core/imaging/decode.h"

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <string>

#include "core/imaging/measure.h"
#include "core/imaging/memory_errors.h"
#include "core/imaging/render.h"
#include "core/imaging/thumbnail.h"

namespace hack {
namespace {

// INTER_AREA averages only while neither side grows, so shrinking comes first.
void Resize(cv::Mat& image, int side) {
  const cv::Size shrunk(std::min(image.cols, side), std::min(image.rows, side));
  if (image.size() != shrunk) cv::resize(image, image, shrunk, 0, 0, cv::INTER_AREA);
  if (shrunk != cv::Size(side, side)) cv::resize(image, image, {side, side}, 0, 0, cv::INTER_CUBIC);
}

std::vector<std::uint8_t> PlanesOf(cv::Mat image, FeatureShape shape) {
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

// The picture may have been decoded smaller than it is.
PictureSize UprightSize(const cv::Mat& picture, const ImageHeader& header) {
  const auto [shorter, longer] = std::minmax<std::int64_t>(
      {static_cast<std::int64_t>(header.width), static_cast<std::int64_t>(header.height)});
  return picture.cols >= picture.rows ? PictureSize{longer, shorter} : PictureSize{shorter, longer};
}

}  // namespace

void ConfigureImaging() {
  cv::setNumThreads(0);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
}

std::vector<std::uint8_t> DecodeImage(std::string_view file, const ImageHeader& header, FeatureShape shape,
                                      const Rendering& rendering, const ByProducts& also) {
  return WithMemoryErrors([&] {
    auto [picture, is_clipped] = Render(DecodeRaster(file, header,
                                                     {.side = shape.side,
                                                      .ignores_window = rendering.is_given,
                                                      .decodes_small = rendering.decodes_small}),
                                        rendering);
    if (also.thumbnail != nullptr) *also.thumbnail = EncodeThumbnail(picture);
    if (also.shot != nullptr) *also.shot = MeasureShot(picture, header);
    if (also.is_clipped != nullptr) *also.is_clipped = is_clipped;
    if (also.size != nullptr) *also.size = UprightSize(picture, header);
    return PlanesOf(std::move(picture), shape);
  });
}

Tiles DecodeTiles(std::string_view file, const ImageHeader& header, FeatureShape shape,
                  const Rendering& rendering, TileCounts counts) {
  return WithMemoryErrors([&] {
    const RasterRequest request{.side = shape.side * counts.across, .ignores_window = rendering.is_given};
    const cv::Mat picture = Render(DecodeRaster(file, header, request), rendering).picture;
    const bool is_wide = picture.cols >= picture.rows;
    const std::int64_t columns = std::min(is_wide ? counts.along : counts.across, picture.cols);
    const std::int64_t rows = std::min(is_wide ? counts.across : counts.along, picture.rows);
    const auto part = [](std::int64_t index, std::int64_t count, int pixels) {
      return cv::Range(static_cast<int>(index * pixels / count),
                       static_cast<int>((index + 1) * pixels / count));
    };
    Tiles tiles{Features(shape), static_cast<int>(columns), UprightSize(picture, header)};
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const cv::Mat tile =
          picture(part(i / columns, rows, picture.rows), part(i % columns, columns, picture.cols));
      tiles.images.Append({}, PlanesOf(tile.clone(), shape));
    }
    return tiles;
  });
}

std::uint64_t DecodingBytes(const ImageHeader& header) {
  // At most two copies of the samples at once, with alpha, and the alpha again.
  const std::uint64_t copies = (header.bands + 1) * 2 * header.sample_bytes;
  if (header.format == "JPEG" && header.sample_bytes == 1) return header.pixels() * 6;
  if (header.format == "PNG" || header.format == "TIFF") return header.pixels() * (copies + 2);
  // These two libraries work on 32 bits a sample, and the others on up to 16.
  const std::uint64_t working = header.format == "JPEG 2000" || header.format == "JPEG XL" ? 4 : 0;
  return header.pixels() * std::max<std::uint64_t>(16, copies + (header.bands + 1) * working);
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
