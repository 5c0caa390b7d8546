#include "core/imaging/overlay.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <vector>

namespace hack {
namespace {

cv::Mat3b PictureIn(std::string_view file) {
  return cv::imdecode(std::vector<std::uint8_t>(file.begin(), file.end()), cv::IMREAD_COLOR);
}

std::string PngOf(const cv::Mat& picture) {
  std::vector<std::uint8_t> file;
  cv::imencode(".png", picture, file);
  return {file.begin(), file.end()};
}

}  // namespace

// Clear up to 0.4, amber at 0.8 and red from 1.2 on, as in server/app/page/heat.js.
std::string DrawHeatMap(std::string_view picture, const HeatMap& map) {
  constexpr int kLeastSide = 512;
  cv::Mat3b drawn = PictureIn(picture);
  if (const double scale = 1.0 * kLeastSide / std::max(drawn.cols, drawn.rows); scale > 1)
    cv::resize(drawn, drawn, {}, scale, scale, cv::INTER_CUBIC);
  cv::Mat1f heat;
  cv::resize(cv::Mat1f(map.values).reshape(1, map.rows), heat, drawn.size(), 0, 0, cv::INTER_LINEAR);
  drawn.forEach([&](cv::Vec3b& pixel, const int* place) {
    const float value = heat(place[0], place[1]);
    const float cover = 0.45F * std::clamp((value - 0.4F) / 0.4F, 0.0F, 1.0F);
    const cv::Vec3f colour(0, 190 * std::clamp((1.2F - value) / 0.4F, 0.0F, 1.0F), 255);
    pixel = cv::Vec3f(pixel) * (1 - cover) + colour * cover;
  });
  const PixelBox box = OddestBox(map);
  const auto corner = [&](std::int64_t x, std::int64_t y) {
    return cv::Point(static_cast<int>(x * (drawn.cols - 1) / map.picture.width),
                     static_cast<int>(y * (drawn.rows - 1) / map.picture.height));
  };
  for (const auto& [shade, thickness] : {std::pair(0, 3), std::pair(255, 1)}) {
    cv::rectangle(drawn, corner(box.left, box.top), corner(box.left + box.width, box.top + box.height),
                  cv::Scalar::all(shade), thickness);
  }
  return PngOf(drawn);
}

std::string DrawCloseUp(std::string_view picture, const HeatMap& map) {
  constexpr double kLargestShare = 0.125;  // of the picture's longer side
  const PixelBox box = OddestBox(map);
  const auto side = static_cast<double>(std::max(box.width, box.height));
  if (side >= kLargestShare * static_cast<double>(std::max(map.picture.width, map.picture.height))) return "";
  const cv::Mat3b whole = PictureIn(picture);
  const double scale = whole.cols / static_cast<double>(map.picture.width);
  const cv::Point middle(cvRound(scale * static_cast<double>(2 * box.left + box.width) / 2),
                         cvRound(scale * static_cast<double>(2 * box.top + box.height) / 2));
  const int reach = 2 + cvRound(1.5 * scale * side);
  const cv::Rect place =
      cv::Rect(middle.x - reach, middle.y - reach, 2 * reach, 2 * reach) & cv::Rect({}, whole.size());
  return place.empty() ? "" : PngOf(whole(place));
}

}  // namespace hack
