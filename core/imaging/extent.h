#pragma once

// Includes OpenCV: for imaging/ only.

#include <opencv2/core/mat.hpp>

#include "core/imaging/sensor.h"

namespace hack {

SensorExtent ExtentOf(const cv::Mat& samples);

}  // namespace hack
