#include "core/imaging/measure.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace hack {
namespace {

constexpr int kToneSamples = 64;  // along each side
constexpr int kClipped = 250;
constexpr int kPixelsForEachStray = 500;  // one in so many, at each end of the range, is passed over

// The pyramid's levels are grey, in sixteenths of a level so that averaging loses nothing.
constexpr int kFraction = 16;
constexpr int kFinestSide = 1280;
constexpr int kCoarsestSide = 16;
constexpr int kLeastSide = 5;  // that a level needs for a step in every direction

// Edges are sought in a grid of tiles. The strongest few are passed over, so that a caption or a time stamp
// does not make a picture sharp.
constexpr int kTiles = 5;
constexpr int kTilesPassedOver = 2;
constexpr int kTilesOfSmallSubject = 6;
constexpr int kRowsToReadAll = 160;  // an edge bends two rows, so in a larger level every other one will do

// A shaken picture stays sharp across the shake, so each direction is measured alone.
constexpr std::array<std::array<int, 2>, 8> kSteps{
    {{1, 0}, {0, 1}, {1, 1}, {-1, 1}, {2, 1}, {-2, 1}, {1, 2}, {-1, 2}}};
constexpr int kSideForAllSteps = 128;

// A sharp edge bends the grey level as much at one level as two levels higher. Below this ratio it is soft.
constexpr double kSoftRatio = 0.48;
constexpr double kFaintBend = 2 * kFraction;  // rounding alone bends it this much

using Tiles = std::array<int, kTiles * kTiles>;
using Histogram = std::array<int, 256>;

// The first level at which the count passes `count`.
float LevelPast(const Histogram& histogram, int count) {
  int level = 0;
  for (int seen = histogram[0]; seen <= count && level < 255;) seen += histogram[++level];
  return static_cast<float>(level);
}

void MeasureTones(const cv::Mat& picture, Shot& shot) {
  const int across = std::max(1, picture.cols / kToneSamples);
  const int down = std::max(1, picture.rows / kToneSamples);
  const int channels = picture.channels();
  Histogram greys{};
  Histogram brightest{};
  int count = 0;
  int sum = 0;
  for (int y = down / 2; y < picture.rows; y += down) {
    const std::uint8_t* const row = picture.ptr(y);
    for (int x = across / 2; x < picture.cols; x += across, ++count) {
      const std::uint8_t* const pixel = row + x * channels;
      const int grey = channels == 1 ? *pixel : (29 * pixel[0] + 150 * pixel[1] + 77 * pixel[2] + 128) >> 8;
      ++greys[grey];
      sum += grey;
      if (channels == 3) ++brightest[std::max({pixel[0], pixel[1], pixel[2]})];
    }
  }
  if (channels == 1) brightest = greys;
  const auto clipped = [](const Histogram& histogram) {
    return std::accumulate(histogram.begin() + kClipped, histogram.end(), 0);
  };
  shot.brightness = static_cast<float>(sum) / static_cast<float>(count);
  shot.highlights = LevelPast(brightest, count - 1 - count / kPixelsForEachStray);
  // Counting no white pixels keeps the ink of a nearly empty page from being passed over.
  shot.shadows = LevelPast(greys, (count - clipped(greys)) / kPixelsForEachStray);
  shot.burnt = static_cast<float>(clipped(brightest)) / static_cast<float>(count);
}

cv::Mat Halved(const cv::Mat& level) {
  cv::Mat half;
  cv::resize(level(cv::Rect(0, 0, level.cols & ~1, level.rows & ~1)), half, {level.cols / 2, level.rows / 2},
             0, 0, cv::INTER_AREA);
  return half;
}

// Each level has half the side of the one before it.
std::vector<cv::Mat> Pyramid(cv::Mat grey) {
  const auto can_halve = [](const cv::Mat& level) {
    return std::min(level.cols, level.rows) >= 2 * kLeastSide;
  };
  const auto side = [](const cv::Mat& level) { return std::max(level.cols, level.rows); };
  while (side(grey) > kFinestSide && can_halve(grey)) grey = Halved(grey);
  std::vector<cv::Mat> levels(1);
  grey.convertTo(levels[0], CV_16S, kFraction);
  while (can_halve(levels.back()) && (levels.size() < 3 || side(levels.back()) >= 2 * kCoarsestSide))
    levels.push_back(Halved(levels.back()));
  return levels;
}

std::int16_t Bend(const std::int16_t* pixel, std::ptrdiff_t step) {
  const auto bend = static_cast<std::int16_t>(pixel[-step] + pixel[step] - 2 * *pixel);
  return std::max(bend, static_cast<std::int16_t>(-bend));
}

// The second difference along a step, at its greatest in each tile.
Tiles TileBends(const cv::Mat& level, std::array<int, 2> step) {
  const int margin = std::abs(step[0]);
  const int width = level.cols - 2 * margin;
  const int height = level.rows - 2 * step[1];
  const std::ptrdiff_t offset = step[0] + static_cast<std::ptrdiff_t>(step[1]) * level.cols;
  const int down = height > kRowsToReadAll ? 2 : 1;
  Tiles tiles{};
  cv::AutoBuffer<std::int16_t, kFinestSide> buffer(width);
  std::int16_t* const columns = buffer.data();
  for (int band = 0; band < kTiles; ++band) {
    std::fill_n(columns, width, 0);
    for (int y = band * height / kTiles; y < (band + 1) * height / kTiles; y += down) {
      const std::int16_t* const row = level.ptr<std::int16_t>(y + step[1]) + margin;
      for (int x = 0; x < width; ++x) columns[x] = std::max(columns[x], Bend(row + x, offset));
    }
    for (int tile = 0; tile < kTiles; ++tile) {
      int& most = tiles[band * kTiles + tile];
      for (int x = tile * width / kTiles; x < (tile + 1) * width / kTiles; ++x)
        most = std::max<int>(most, columns[x]);
    }
  }
  return tiles;
}

// Of the tile at that place, counting from 0 for the strongest.
int BendAtPlace(Tiles tiles, int place) {
  std::ranges::nth_element(tiles, tiles.begin() + place, std::greater());
  return tiles[place];
}

// For each level. A small subject on a plain ground may lie in one tile, and then none is passed over.
std::vector<double> EdgeStrengths(const std::vector<cv::Mat>& levels, std::array<int, 2> step) {
  std::vector<Tiles> bends(levels.size());
  std::ranges::transform(levels, bends.begin(), [&](const cv::Mat& level) { return TileBends(level, step); });
  const bool is_small_subject =
      BendAtPlace(bends.back(), kTilesOfSmallSubject) < std::ranges::max(bends.back()) / 8;
  std::vector<double> strengths(levels.size());
  std::ranges::transform(bends, strengths.begin(), [&](const Tiles& tiles) {
    return BendAtPlace(tiles, is_small_subject ? 0 : kTilesPassedOver) + kFaintBend;
  });
  return strengths;
}

// In pixels of the finest level, or 0. It goes from coarse to fine, since noise makes any fine level look
// sharp.
double EdgeWidth(const std::vector<cv::Mat>& levels, std::array<int, 2> step) {
  const std::vector<double> strengths = EdgeStrengths(levels, step);
  double coarser_ratio = 1;
  for (int k = static_cast<int>(levels.size()) - 3; k >= 0; --k) {
    const double ratio = strengths[k] / strengths[k + 2];
    if (ratio < kSoftRatio) {
      const double between = std::log(kSoftRatio / ratio) / std::log(coarser_ratio / ratio);
      return std::hypot(step[0], step[1]) * std::exp2(k + 1 + between);
    }
    coarser_ratio = ratio;
  }
  return 0;
}

void MeasureBlur(const std::vector<cv::Mat>& levels, Shot& shot) {
  const double side = std::sqrt(static_cast<double>(levels[0].total()));
  double width = 0;
  for (std::size_t i = 0; i < (side < kSideForAllSteps ? 4 : kSteps.size()); ++i)
    width = std::max(width, EdgeWidth(levels, kSteps[i]));
  shot.blur = static_cast<float>(width / side);
  shot.grain = static_cast<float>(1 / side);
}

float DetailOf(const std::vector<cv::Mat>& levels) {
  // Noise falls to a quarter over two levels, and its greatest bend is about five times its mean.
  constexpr double kNoiseShare = 1.3;
  constexpr double kMostNoise = 12 * kFraction;
  const cv::Mat& coarse = levels.back();
  int most = 0;
  for (const auto step : {kSteps[0], kSteps[1]})
    most = std::max(most, std::ranges::max(TileBends(coarse, step)));
  double noise = 0;
  if (levels.size() >= 3) {
    const cv::Mat& fine = levels[levels.size() - 3];
    int sum = 0;
    for (int y = 0; y < fine.rows; ++y) {
      const auto* const row = fine.ptr<std::int16_t>(y);
      for (int x = 1; x < fine.cols - 1; ++x) sum += Bend(row + x, 1);
    }
    noise = std::min(kMostNoise, kNoiseShare * sum / static_cast<double>(fine.total()));
  }
  return static_cast<float>(std::max(0.0, most - noise) / kFraction);
}

// For a picture that is too thin to have edges.
float RangeOf(const cv::Mat& grey) {
  double least = 0;
  double most = 0;
  cv::minMaxLoc(grey, &least, &most);
  return static_cast<float>(most - least);
}

}  // namespace

Shot MeasureShot(const cv::Mat& picture, const ImageHeader& header) {
  Shot shot{.size = std::sqrt(static_cast<float>(header.pixels()))};
  MeasureTones(picture, shot);
  cv::Mat grey = picture;
  if (picture.channels() == 3) cv::cvtColor(picture, grey, cv::COLOR_BGR2GRAY);
  if (std::min(picture.cols, picture.rows) < kLeastSide) {
    shot.detail = RangeOf(grey);
    return shot;
  }
  const std::vector<cv::Mat> levels = Pyramid(std::move(grey));
  shot.detail = DetailOf(levels);
  MeasureBlur(levels, shot);
  return shot;
}

}  // namespace hack
