#pragma once

#include <opencv2/core.hpp>

#include <cmath>
#include <mutex>
#include <vector>

// For imaging/ only: a thumbnail in the forms that comparing it takes.

namespace hack {

// An affine map from the pixels of one image to those of another. A pixel's centre has whole coordinates.
using PixelMap = cv::Matx33d;

// Takes the pixels of an image of that size to those of `area`, which it shows whole.
PixelMap Stretch(cv::Size size, cv::Rect area);

inline cv::Point2d Apply(const PixelMap& map, cv::Point2d point) {
  const cv::Vec3d mapped = map * cv::Vec3d(point.x, point.y, 1);
  return {mapped[0], mapped[1]};
}

// How many times longer the map makes a line, on average.
double ScaleOf(const PixelMap& map);

// The side of a square of the same area.
inline double SideOf(cv::Size size) { return std::sqrt(size.area()); }

cv::Mat Blurred(const cv::Mat& image, double sigma);

// A picture's detail at one scale: band-passed, and divided by its local strength. Values are about -2 to 2
// whatever the brightness and contrast, and about 0 where the picture is flat.
struct Texture {
  cv::Mat1f values;
  PixelMap to_picture;
};

// Thread-safe.
class Picture {
 public:
  explicit Picture(cv::Mat3b colours);

  const cv::Mat3b& colours() const { return colours_; }
  // The whole frame in a few grey cells, whatever its proportions.
  const cv::Mat1b& glance() const { return glance_; }
  // It shows nothing, and so is a copy of nothing.
  bool IsBlank() const { return is_blank_; }
  cv::Rect frame() const { return {{}, colours_.size()}; }
  // The frame without any plain margins.
  cv::Rect content() const { return content_; }

  // Of the content, resized to about `side` x `side` values in its own proportions.
  Texture TextureAt(double side) const;

  // Small textures, each a little larger than the last. A crop's first one resembles a part of one of these.
  const std::vector<Texture>& ladder() const;

 private:
  cv::Mat3b colours_;
  cv::Mat1b glance_;
  bool is_blank_ = false;
  cv::Rect content_;
  cv::Mat1f levels_;  // of the content
  cv::Mat1f halved_;
  float faint_ = 0;  // detail weaker than this, in grey levels, may be noise
  mutable std::once_flag has_ladder_;
  mutable std::vector<Texture> ladder_;
};

}  // namespace hack
