#include "core/imaging/mosaic.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace hack {
namespace {

// Blue, green, red and alpha, as in the report's light theme.
cv::Scalar DiskColour(double alpha) { return {241, 238, 236, alpha}; }
cv::Scalar FlagColour() { return {12, 65, 194, 255}; }
cv::Scalar DotColour() { return {104, 99, 95, 255}; }

void DrawTile(const Tile& tile, cv::Mat place) {
  const std::vector<std::uint8_t> file(tile.thumbnail.begin(), tile.thumbnail.end());
  cv::Mat picture = file.empty() ? cv::Mat() : cv::imdecode(file, cv::IMREAD_COLOR);
  if (picture.empty()) {
    return cv::circle(place, place.size() / 2, std::min(4, place.cols / 2),
                      tile.flagged ? FlagColour() : DotColour(), cv::FILLED, cv::LINE_AA);
  }
  const int square = std::min(picture.cols, picture.rows);
  const cv::Rect middle((picture.cols - square) / 2, (picture.rows - square) / 2, square, square);
  cv::resize(picture(middle), picture, place.size(), 0, 0,
             square > place.cols ? cv::INTER_AREA : cv::INTER_CUBIC);
  cv::cvtColor(picture, place, cv::COLOR_BGR2BGRA);
  if (tile.flagged) cv::rectangle(place, cv::Rect({}, place.size()), FlagColour(), 3);
}

// Its first edge, in two colours so that it shows on any tile, and its label at the rim.
void DrawWedge(const MosaicFrame& frame, const Wedge& wedge, cv::Mat& canvas) {
  const cv::Point centre = canvas.size() / 2;
  const auto at = [&](double angle, double radius) {
    return centre + cv::Point(cvRound(radius * std::cos(angle)), cvRound(-radius * std::sin(angle)));
  };
  cv::line(canvas, centre, at(wedge.begin, frame.disk_radius), DiskColour(255), 4, cv::LINE_AA);
  cv::line(canvas, centre, at(wedge.begin, frame.disk_radius), DotColour(), 1, cv::LINE_AA);
  const int height = std::max(7, frame.side / 80);
  const double scale = cv::getFontScaleFromHeight(cv::FONT_HERSHEY_SIMPLEX, height);
  const cv::Size text = cv::getTextSize(wedge.label, cv::FONT_HERSHEY_SIMPLEX, scale, 1, nullptr);
  const cv::Point middle = at((wedge.begin + wedge.end) / 2, frame.side / 2.0 - height - 2);
  cv::circle(canvas, middle, height, DiskColour(255), cv::FILLED, cv::LINE_AA);
  cv::putText(canvas, wedge.label, middle + cv::Point(-text.width / 2, text.height / 2),
              cv::FONT_HERSHEY_SIMPLEX, scale, DotColour(), 1 + height / 16, cv::LINE_AA);
}

}  // namespace

std::string DrawMosaic(const MosaicFrame& frame, std::span<const Tile> tiles) {
  cv::Mat canvas(frame.side, frame.side, CV_8UC4, DiskColour(0));
  const cv::Point centre = canvas.size() / 2;
  cv::circle(canvas, centre, cvRound(frame.disk_radius), DiskColour(255), cv::FILLED, cv::LINE_AA);
  if (frame.threshold_radius) {
    const int radius = cvRound(*frame.threshold_radius);
    for (int degrees = 0; degrees < 360; degrees += 2)
      cv::ellipse(canvas, centre, {radius, radius}, 0, degrees, degrees + 1, FlagColour(), 1, cv::LINE_AA);
  }
  for (const Tile& tile : tiles)
    DrawTile(tile, canvas({tile.left, tile.top, frame.tile_side - 1, frame.tile_side - 1}));
  for (const Wedge& wedge : frame.wedges) DrawWedge(frame, wedge, canvas);
  std::vector<std::uint8_t> file;
  cv::imencode(".png", canvas, file, {cv::IMWRITE_PNG_COMPRESSION, 6});
  return {file.begin(), file.end()};
}

}  // namespace hack
