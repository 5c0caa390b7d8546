#pragma once

// Includes OpenCV: for imaging/ only.

#include <new>
#include <opencv2/core.hpp>

#include "core/codecs/raster.h"

namespace hack {

// Runs work on one picture, for which a lack of memory is that picture's fault and not the job's.
auto WithMemoryErrors(const auto& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw NoMemoryForImage();
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw NoMemoryForImage();
    throw;
  }
}

}  // namespace hack
