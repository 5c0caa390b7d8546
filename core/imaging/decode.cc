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
    return PlanesOf(std::move(picture), shape);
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
