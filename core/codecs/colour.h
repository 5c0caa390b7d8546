#pragma once

// Includes OpenCV: for codecs/ and imaging/ only. As in viewers, a profile that is damaged, or is for another
// kind of picture, is ignored.

#include <memory>
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>

namespace hack {

// Takes grey, or blue, green and red, from a profile's colours to sRGB.
class ColourConversion {
 public:
  // Null if there is nothing to do, as for any of the many profiles that describe sRGB.
  static std::shared_ptr<const ColourConversion> For(std::string_view profile, int channels);

  ColourConversion(void* from_bytes, void* from_words);

  // From 8 or 16 bits to 8.
  cv::Mat Apply(const cv::Mat& picture) const;

 private:
  using Transform = std::unique_ptr<void, void (*)(void*)>;

  Transform from_bytes_;
  Transform from_words_;
};

// Bytes of cyan, magenta, yellow and black ink, as blue, green and red.
cv::Mat3b ColoursOfInks(const cv::Mat4b& inks, std::string_view profile);

// Three channels of full-range YCbCr become red, green and blue. Grey has a chroma of `middle`.
void ColoursFromYcc(cv::Mat& samples, double middle);

// A profile for the code points of ITU-T H.273, which video formats use. It is empty for those close to sRGB.
std::string ProfileOfCodePoints(int primaries, int transfer);

}  // namespace hack
