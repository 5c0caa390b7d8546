#pragma once

// Includes OpenCV: for imaging/ only.

#include <opencv2/core/mat.hpp>
#include <string_view>

#include "core/imaging/header.h"

namespace hack {

// Two channels, as they are stored, or nothing if the file is damaged. OpenCV drops the alpha of such a file,
// so its library is called directly.
cv::Mat DecodeGreyAlphaTiff(std::string_view file, const ImageHeader& header);

}  // namespace hack
