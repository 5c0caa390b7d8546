#include "core/imaging/overlap_search.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace hack {
namespace {

// A texture's rim depends on what was cropped away, so only its middle is sought.
constexpr int kRim = 2;
constexpr int kFlips = 4;

// Whole numbers, since compilers vectorise their sums.
using Patch = std::vector<std::int16_t>;

cv::Mat1s Quantised(const cv::Mat1f& values) {
  cv::Mat1s whole;
  values.convertTo(whole, CV_16S, 64);
  return whole;
}

int Dot(const Patch& a, const Patch& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0); }

// The middle of a texture, flipped in each of four ways, all of them transposed or none.
struct Probe {
  cv::Size size;
  std::array<Patch, kFlips> patches;
  std::array<PixelMap, kFlips> from_picture;
  double length = 0;
};

Probe ProbeOf(const Texture& texture, bool transposed) {
  cv::Mat1s values = Quantised(texture.values);
  PixelMap to_values = texture.to_picture.inv();
  if (transposed) {
    values = cv::Mat1s(values.t());
    to_values = PixelMap(0, 1, 0, 1, 0, 0, 0, 0, 1) * to_values;
  }
  Probe probe{.size = {values.cols - 2 * kRim, values.rows - 2 * kRim}};
  for (int flip = 0; flip < kFlips; ++flip) {
    const int across = flip % 2 == 0 ? 1 : -1;
    const int down = flip / 2 == 0 ? 1 : -1;
    const cv::Point start(across > 0 ? kRim : values.cols - 1 - kRim,
                          down > 0 ? kRim : values.rows - 1 - kRim);
    for (int y = 0; y < probe.size.height; ++y) {
      for (int x = 0; x < probe.size.width; ++x)
        probe.patches[flip].push_back(values(start.y + down * y, start.x + across * x));
    }
    probe.from_picture[flip] =
        PixelMap(across, 0, -across * start.x, 0, down, -down * start.y, 0, 0, 1) * to_values;
  }
  probe.length = std::sqrt(Dot(probe.patches[0], probe.patches[0]) + 1.0);
  return probe;
}

// Replaces each flip's best guess by `guess`, filled in, if the probe fits better somewhere in the texture.
void Slide(const Probe& probe, const Texture& texture, Overlap guess, std::span<Overlap> best) {
  const cv::Mat1s values = Quantised(texture.values);
  const auto [width, height] = probe.size;
  Patch column(static_cast<std::size_t>(width) * values.rows);
  for (int x = 1; x + width < values.cols; ++x) {
    for (int y = 0; y < values.rows; ++y) std::copy_n(&values(y, x), width, &column[y * width]);
    for (int y = 1; y + height < values.rows; ++y) {
      const std::int16_t* const window = &column[y * width];
      std::array<int, kFlips> products{};
      int squares = 1;
      for (int i = 0; i < width * height; ++i) {
        squares += window[i] * window[i];
        for (int flip = 0; flip < kFlips; ++flip) products[flip] += window[i] * probe.patches[flip][i];
      }
      const double scale = 1 / (probe.length * std::sqrt(squares));
      for (int flip = 0; flip < kFlips; ++flip) {
        guess.correlation = products[flip] * scale;
        if (guess.correlation <= best[flip].correlation) continue;
        guess.map = texture.to_picture * PixelMap(1, 0, x, 0, 1, y, 0, 0, 1) * probe.from_picture[flip];
        best[flip] = guess;
      }
    }
  }
}

// The same texture in other proportions, for a picture that was squeezed.
Texture Reshaped(const Texture& texture, cv::Size size) {
  Texture reshaped{.to_picture = texture.to_picture * Stretch(size, {{}, texture.values.size()})};
  cv::resize(texture.values, reshaped.values, size);
  return reshaped;
}

}  // namespace

std::vector<Overlap> SearchOverlaps(const Picture& first, const Picture& second) {
  std::vector<Overlap> best(2 * kFlips);
  for (const bool transposed : {false, true}) {
    const std::span<Overlap> ways = std::span(best).subspan(transposed ? kFlips : 0, kFlips);
    for (const auto& [inner, outer] : {std::pair(&first, &second), std::pair(&second, &first)}) {
      const Probe probe = ProbeOf(inner->ladder().front(), transposed);
      const std::vector<Texture>& ladder = outer->ladder();
      for (std::size_t rung = 0; rung < ladder.size(); ++rung)
        Slide(probe, ladder[rung], {.inner = inner, .outer = outer, .rung = rung}, ways);
      Slide(probe, Reshaped(ladder.front(), probe.size + cv::Size(2 * kRim, 2 * kRim)), {inner, outer}, ways);
    }
  }
  std::erase_if(best, [](const Overlap& overlap) { return overlap.inner == nullptr; });
  std::ranges::stable_sort(best, std::greater(), &Overlap::correlation);
  return best;
}

}  // namespace hack
