#pragma once

// Includes OpenCV: for imaging/ only.

#include "core/codecs/raster.h"
#include "core/features/rendering.h"

namespace hack {

struct Rendered {
  cv::Mat picture;          // 8-bit grey, or blue, green and red
  bool is_clipped = false;  // most of its values lay outside the range
};

// The picture as a viewer shows it: in sRGB, on white where it is transparent, and upright. Throws Error if
// it lacks the bands, or has values that there is no range for.
Rendered Render(Raster raster, const Rendering& rendering);

// The channels that are shown: one, or blue, green and red. `bands` is as in Rendering.
cv::Mat ShownBands(const Raster& raster, const std::vector<int>& bands);

// Whether neither the format nor the type says which value is white.
inline bool IsInSensorUnits(const Raster& raster) {
  return raster.white == 0 && raster.samples.depth() != CV_8U;
}

void TurnUpright(cv::Mat& image, int orientation);

}  // namespace hack
