#include "core/imaging/crop.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/imaging/memory_errors.h"
#include "core/imaging/render.h"

namespace hack {
namespace {

bool HasProportions(const PictureBox& box, cv::Size size) {
  const double ratio = static_cast<double>(box.frame_width) * size.height / box.frame_height / size.width;
  return box.frame_width > 0 && box.frame_height > 0 && std::abs(ratio - 1) < 0.02;
}

cv::Rect AreaOf(const PictureBox& box, cv::Size size) {
  if (!std::isfinite(box.left + box.top + box.width + box.height) || box.width <= 0 || box.height <= 0)
    throw Error(ErrorCode::kInvalid, "the box has no area");
  cv::Point2d scale(1, 1);
  if (HasProportions(box, size))
    scale = {1.0 * size.width / box.frame_width, 1.0 * size.height / box.frame_height};
  if (box.relative) scale = cv::Point2d(size.width, size.height);
  const auto edge = [](double place, int end) {
    return static_cast<int>(std::lround(std::clamp<double>(place, 0, end)));
  };
  const cv::Rect area(cv::Point(edge(box.left * scale.x, size.width), edge(box.top * scale.y, size.height)),
                      cv::Point(edge((box.left + box.width) * scale.x, size.width),
                                edge((box.top + box.height) * scale.y, size.height)));
  if (!area.empty()) return area;
  throw Error(ErrorCode::kInvalid,
              std::format("the box lies outside the image, or covers none of its {} x {} pixels", size.width,
                          size.height));
}

// Undoes TurnUpright for an area of the upright picture.
cv::Rect StoredArea(cv::Rect area, cv::Size upright, int orientation) {
  if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7)
    area.x = upright.width - area.br().x;
  if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8)
    area.y = upright.height - area.br().y;
  return orientation >= 5 ? cv::Rect(area.y, area.x, area.height, area.width) : area;
}

cv::Mat ShrunkToFit(const cv::Mat& part) {
  const double scale = 1.0 * Cropper::kLongestSide / std::max(part.cols, part.rows);
  if (scale >= 1) return part;
  const cv::Size size(std::max(1, cvRound(part.cols * scale)), std::max(1, cvRound(part.rows * scale)));
  const bool can_average = part.channels() <= 4 && part.depth() != CV_8S && part.depth() != CV_32S;
  cv::Mat shrunk;
  cv::resize(part, shrunk, size, 0, 0, can_average ? cv::INTER_AREA : cv::INTER_NEAREST);
  return shrunk;
}

}  // namespace

Cropper::Cropper(std::string_view file, const ImageHeader& header)
    : raster_(std::make_unique<Raster>(DecodeRaster(file, header, {}))) {}

Cropper::~Cropper() = default;

std::string Cropper::Cut(const PictureBox& box) const {
  const cv::Size stored = raster_->samples.size();
  const cv::Size upright = raster_->orientation >= 5 ? cv::Size(stored.height, stored.width) : stored;
  // Some tools show a photo to its annotator as it is stored.
  const bool drawn_as_stored = HasProportions(box, stored) && !HasProportions(box, upright);
  const cv::Rect area =
      drawn_as_stored ? AreaOf(box, stored) : StoredArea(AreaOf(box, upright), upright, raster_->orientation);
  return WithMemoryErrors([&] {
    Raster part = *raster_;
    part.samples = ShrunkToFit(part.samples(area)).clone();
    const int bands = part.samples.channels() - (part.alpha < 0 ? 0 : 1);
    if (IsInSensorUnits(part) || (bands != 1 && bands != 3) ||
        (part.alpha_may_be_band && part.profile.empty())) {
      if (part.white > 0)
        part.samples.convertTo(part.samples, -1,
                               (part.samples.depth() == CV_8U ? 255 : UINT16_MAX) / part.white);
      part.profile.clear();
      return EncodeRaster(part);
    }
    std::vector<std::uint8_t> file;
    cv::imencode(".png", Render(std::move(part), {}).picture, file);
    return std::string(file.begin(), file.end());
  });
}

}  // namespace hack
