#include "core/imaging/alignment.h"

#include <array>

namespace hack {
namespace {

constexpr int kMostSteps = 8;
constexpr double kSettled = 0.08;        // a step that moves no value farther than this is the last
constexpr float kMismatchSquared = 0.5;  // a squared difference of this size has a quarter of the weight

// What one pass over the inner texture adds up. The six unknowns are the shift across and the shift down,
// each a linear function of the place.
struct Sums {
  cv::Matx66d curvature;
  cv::Vec6d slope;
  double products = 0;
  double inner_squares = 0;
  double outer_squares = 0;
};

float Between(const cv::Mat1f& values, float x, float y) {
  const int left = static_cast<int>(x);
  const int top = static_cast<int>(y);
  const float* const upper = &values(top, left);
  const float* const lower = &values(top + 1, left);
  const float above = upper[0] + (x - left) * (upper[1] - upper[0]);
  const float below = lower[0] + (x - left) * (lower[1] - lower[0]);
  return above + (y - top) * (below - above);
}

// Along a row only x varies, so its sums are kept by power of x and spread over the unknowns at its end.
void AddRow(const cv::Mat1f& inner, const cv::Mat1f& outer, const cv::Matx33f& map, int y, Sums& sums) {
  std::array<cv::Vec3f, 3> moments{};  // of xx, xy and yy of the gradient, times 1, x and x squared
  std::array<cv::Vec2f, 2> pulls{};
  for (int x = 1; x + 1 < inner.cols; ++x) {
    const float there_x = map(0, 0) * x + map(0, 1) * y + map(0, 2);
    const float there_y = map(1, 0) * x + map(1, 1) * y + map(1, 2);
    const bool is_inside =
        there_x >= 0 && there_y >= 0 && there_x < outer.cols - 1 && there_y < outer.rows - 1;
    if (!is_inside) continue;
    const float here = inner(y, x);
    const float there = Between(outer, there_x, there_y);
    sums.products += here * there;
    sums.inner_squares += here * here;
    sums.outer_squares += there * there;
    const float across = (inner(y, x + 1) - inner(y, x - 1)) / 2;
    const float down = (inner(y + 1, x) - inner(y - 1, x)) / 2;
    const float trust = kMismatchSquared / (kMismatchSquared + (here - there) * (here - there));
    const cv::Vec3f moment = cv::Vec3f(across * across, across * down, down * down) * (trust * trust);
    const cv::Vec2f pull = cv::Vec2f(across, down) * (trust * trust * (here - there));
    const auto place = static_cast<float>(x);
    moments = {moments[0] + moment, moments[1] + moment * place, moments[2] + moment * (place * place)};
    pulls = {pulls[0] + pull, pulls[1] + pull * place};
  }
  const std::array<int, 3> power{1, 0, 0};
  const std::array<int, 3> factor{1, y, 1};
  for (int i = 0; i < 6; ++i) {
    sums.slope[i] += pulls[power[i % 3]][i / 3] * factor[i % 3];
    for (int j = 0; j < 6; ++j)
      sums.curvature(i, j) +=
          moments[power[i % 3] + power[j % 3]][i / 3 + j / 3] * factor[i % 3] * factor[j % 3];
  }
}

}  // namespace

Alignment Align(const Texture& inner, const Texture& outer, const PixelMap& map) {
  PixelMap between = outer.to_picture.inv() * map * inner.to_picture;
  const cv::Point2d end(inner.values.cols, inner.values.rows);
  Sums sums;
  for (int step = 0; step < kMostSteps; ++step) {
    sums = {};
    for (int y = 1; y + 1 < inner.values.rows; ++y) AddRow(inner.values, outer.values, between, y, sums);
    // The damping keeps stripes, which say nothing of one direction, from sliding along it.
    const cv::Matx66d damping =
        cv::Matx66d::diag({end.dot(end), end.dot(end), 1, end.dot(end), end.dot(end), 1});
    const cv::Vec6d change = (sums.curvature + damping * 0.01).solve(sums.slope, cv::DECOMP_CHOLESKY);
    const PixelMap shift(change[0], change[1], change[2], change[3], change[4], change[5], 0, 0, 0);
    between = between * (PixelMap::eye() + shift);
    double farthest = 0;
    for (const cv::Point2d corner : {cv::Point2d(), {end.x, 0}, {0, end.y}, end})
      farthest = std::max(farthest, cv::norm(Apply(shift, corner)));
    if (farthest < kSettled) break;
  }
  return {.map = outer.to_picture * between * inner.to_picture.inv(),
          .correlation = sums.products / std::sqrt((sums.inner_squares + 1) * (sums.outer_squares + 1)),
          .detail = std::min(sums.inner_squares, sums.outer_squares)};
}

}  // namespace hack
