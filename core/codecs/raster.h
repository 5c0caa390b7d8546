#pragma once

// Includes OpenCV: for codecs/ and imaging/ only.

#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

#include "core/codecs/header.h"
#include "core/errors/error.h"

namespace hack {

// A file's samples as it stores them, with what it says about their meaning.
struct Raster {
  cv::Mat samples;      // a channel for each band
  bool is_bgr = false;  // the first three channels are in OpenCV's order, and not red, green, blue
  int alpha = -1;       // its channel, if there is one
  bool premultiplied = false;
  bool alpha_may_be_band = false;  // as in ImageHeader
  double white = 0;  // where the format fixes it. Otherwise 255 for bytes, and open for any other type
  bool inverted = false;
  int orientation = 1;  // as EXIF numbers them
  std::string profile;  // ICC; empty for sRGB
};

struct RasterRequest {
  int side = 0;  // that it will be shrunk to, which may let it be decoded smaller; 0 for its full size
  bool ignores_window = false;  // gives a DICOM file's values, even if it says how to show them
  bool decodes_small = false;   // as in Rendering
};

// The first page or frame. Throws Error with a reason for users, also when memory runs out.
Raster DecodeRaster(std::string_view file, const ImageHeader& header, const RasterRequest& request);

Error NoMemoryForImage();

// A TIFF file that DecodeRaster reads as these samples again. `raster` must have no profile.
std::string EncodeRaster(const Raster& raster);

}  // namespace hack
