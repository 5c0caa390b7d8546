#include "core/imaging/thumbnail.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <vector>

namespace hack {

std::string EncodeThumbnail(const cv::Mat& picture) {
  const int longest = std::max(picture.cols, picture.rows);
  cv::Mat small = picture;
  if (longest > kThumbnailSide) {
    const auto shrunk = [&](std::int64_t side) {
      return std::max(1, static_cast<int>(side * kThumbnailSide / longest));
    };
    cv::resize(picture, small, {shrunk(picture.cols), shrunk(picture.rows)}, 0, 0, cv::INTER_AREA);
  }
  // A tiny picture is shown enlarged, where each flaw shows. In grey, it is no larger as a PNG file.
  const bool tiny = longest <= kThumbnailSide / 3;
  std::vector<std::uint8_t> file;
  if (tiny && small.channels() == 1) {
    cv::imencode(".png", small, file);
  } else {
    cv::imencode(".jpg", small, file,
                 {cv::IMWRITE_JPEG_QUALITY, tiny ? 92 : 75, cv::IMWRITE_JPEG_OPTIMIZE, 1});
  }
  return {file.begin(), file.end()};
}

}  // namespace hack
