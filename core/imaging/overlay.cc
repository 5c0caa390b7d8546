#include "core/imaging/overlay.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <vector>

namespace hack {

// Clear up to 0.4, amber at 0.8 and red from 1.2 on, as in server/app/page/heat.js.
std::string DrawHeatMap(std::string_view picture, const HeatMap& map) {
  constexpr int kLeastSide = 512;
  cv::Mat3b drawn = cv::imdecode(std::vector<std::uint8_t>(picture.begin(), picture.end()), cv::IMREAD_COLOR);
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
  std::vector<std::uint8_t> file;
  cv::imencode(".png", drawn, file);
  return {file.begin(), file.end()};
}

}  // namespace hack
