#include "core/imaging/preview.h"

#include <algorithm>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/imaging/memory_errors.h"
#include "core/imaging/render.h"

namespace hack {
namespace {

// A decoder keeps four times the side that it is asked for, along the shorter edge. That is for features: a
// preview needs no more than its own size.
int SideToRequest(const ImageHeader& header, int side) {
  const auto [shorter, longer] = std::minmax(header.width, header.height);
  return static_cast<int>((side * shorter + 4 * longer - 1) / (4 * longer));
}

}  // namespace

std::string EncodePreview(std::string_view file, const ImageHeader& header, const Rendering& rendering,
                          int side) {
  // A small picture is shown enlarged, where each flaw shows.
  constexpr int kLargestLosslessSide = 256;
  return WithMemoryErrors([&] {
    const RasterRequest request{.side = SideToRequest(header, side), .ignores_window = rendering.is_given};
    cv::Mat picture = Render(DecodeRaster(file, header, request), rendering).picture;
    const int longest = std::max(picture.cols, picture.rows);
    if (longest > side) {
      const auto shrunk = [&](int edge) { return std::max(1, cvRound(1.0 * edge * side / longest)); };
      cv::resize(picture, picture, {shrunk(picture.cols), shrunk(picture.rows)}, 0, 0, cv::INTER_AREA);
    }
    std::vector<std::uint8_t> encoded;
    if (longest <= std::min(side, kLargestLosslessSide)) {
      cv::imencode(".png", picture, encoded);
    } else {
      cv::imencode(".jpg", picture, encoded, {cv::IMWRITE_JPEG_QUALITY, 90});
    }
    return std::string(encoded.begin(), encoded.end());
  });
}

}  // namespace hack
