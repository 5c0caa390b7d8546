#pragma once

#include <string>

namespace cv {
class Mat;
}  // namespace cv

namespace hack {

inline constexpr int kThumbnailSide = 128;

// For imaging/ only. An 8-bit grey or colour picture as a PNG or JPEG file, in its own proportions and at
// most kThumbnailSide a side.
std::string EncodeThumbnail(const cv::Mat& picture);

}  // namespace hack
