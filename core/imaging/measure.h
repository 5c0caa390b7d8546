#pragma once

#include "core/codecs/header.h"
#include "core/features/shot.h"

namespace cv {
class Mat;
}  // namespace cv

namespace hack {

// For imaging/ only. `picture` is 8-bit grey or colour, and may have been decoded at less than its full size.
Shot MeasureShot(const cv::Mat& picture, const ImageHeader& header);

}  // namespace hack
