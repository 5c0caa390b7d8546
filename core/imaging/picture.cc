#include "core/imaging/picture.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <utility>

namespace hack {
namespace {

constexpr double kFirstRungSide = 16;
constexpr double kRungRatio = 1.12;
constexpr int kRungs = 7;  // the last finds a crop of a quarter of the area
constexpr int kLeastTextureSide = 8;
constexpr int kGlanceSide = 8;
constexpr int kBlankLevels = 6;

// How many of the first rows have the level of the very first pixel, but for the ripples of compression.
int PlainRows(const cv::Mat1b& grey, bool from_end) {
  constexpr double kRipple = 3;
  const auto row = [&](int count) { return grey[from_end ? grey.rows - 1 - count : count]; };
  const int level = row(0)[0];
  int count = 0;
  for (; count < grey.rows; ++count) {
    int gaps = 0;
    for (int x = 0; x < grey.cols; ++x) gaps += std::abs(row(count)[x] - level);
    if (gaps > kRipple * grey.cols) break;
  }
  return count;
}

cv::Rect ContentOf(const cv::Mat1b& grey) {
  // The line where a margin ends is a blend of both.
  const auto margin = [](const cv::Mat1b& lines, bool from_end) {
    const int count = PlainRows(lines, from_end);
    return count > 0 ? count + 1 : 0;
  };
  const cv::Mat1b columns = grey.t();
  const int left = margin(columns, false);
  const int top = margin(grey, false);
  const cv::Rect content(left, top, grey.cols - left - margin(columns, true),
                         grey.rows - top - margin(grey, true));
  return std::min(content.width, content.height) >= kLeastTextureSide ? content : cv::Rect({}, grey.size());
}

}  // namespace

PixelMap Stretch(cv::Size size, cv::Rect area) {
  const double across = static_cast<double>(area.width) / size.width;
  const double down = static_cast<double>(area.height) / size.height;
  return {across, 0, area.x + (across - 1) / 2, 0, down, area.y + (down - 1) / 2, 0, 0, 1};
}

double ScaleOf(const PixelMap& map) { return std::sqrt(std::abs(cv::determinant(map))); }

cv::Mat Blurred(const cv::Mat& image, double sigma) {
  const int taps = 2 * cvRound(2 * sigma) + 1;
  cv::Mat blurred;
  cv::GaussianBlur(image, blurred, {taps, taps}, sigma, sigma, cv::BORDER_REFLECT | cv::BORDER_ISOLATED);
  return blurred;
}

Picture::Picture(cv::Mat3b colours) : colours_(std::move(colours)) {
  cv::Mat1b grey;
  cv::cvtColor(colours_, grey, cv::COLOR_BGR2GRAY);
  cv::resize(grey, glance_, {kGlanceSide, kGlanceSide}, 0, 0, cv::INTER_AREA);
  double darkest = 0;
  double brightest = 0;
  cv::minMaxLoc(grey, &darkest, &brightest);
  is_blank_ = brightest - darkest <= kBlankLevels;
  content_ = ContentOf(grey);
  grey(content_).convertTo(levels_, CV_32F);
  cv::resize(levels_, halved_, (content_.size() + cv::Size(1, 1)) / 2);
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(grey(content_), mean, deviation);
  faint_ = static_cast<float>(0.5 + 0.025 * deviation[0]);
}

Texture Picture::TextureAt(double side) const {
  const double scale = side / SideOf(content_.size());
  const cv::Size size(std::max(kLeastTextureSide, cvRound(content_.width * scale)),
                      std::max(kLeastTextureSide, cvRound(content_.height * scale)));
  cv::Mat1f levels;
  cv::resize(scale < 1.0 / 3 ? halved_ : levels_, levels, size, 0, 0,
             scale < 1 ? cv::INTER_AREA : cv::INTER_LINEAR);
  cv::Mat1f band;
  cv::subtract(Blurred(levels, 0.7), Blurred(levels, 1.7), band);
  cv::Mat1f strength = Blurred(band.mul(band), 1.7);
  strength += faint_ * faint_;
  cv::sqrt(strength, strength);
  cv::divide(band, strength, band);
  return {band, Stretch(size, content_)};
}

const std::vector<Texture>& Picture::ladder() const {
  std::call_once(has_ladder_, [this] {
    for (int rung = 0; rung < kRungs; ++rung)
      ladder_.push_back(TextureAt(kFirstRungSide * std::pow(kRungRatio, rung)));
  });
  return ladder_;
}

}  // namespace hack
