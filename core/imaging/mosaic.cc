#include "core/imaging/mosaic.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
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
  std::vector<std::uint8_t> file;
  cv::imencode(".png", canvas, file, {cv::IMWRITE_PNG_COMPRESSION, 6});
  return {file.begin(), file.end()};
}

}  // namespace hack
