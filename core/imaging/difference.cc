#include "core/imaging/difference.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <array>
#include <vector>

namespace hack {
namespace {

// Blurring hides most of what compression and interpolation do, and little of a stroke of a pen.
constexpr double kSmoothing = 0.9;

cv::Mat3f Shrunk(const cv::Mat3b& colours, cv::Size size) {
  cv::Mat3f shrunk;
  colours.convertTo(shrunk, CV_32F);
  cv::resize(shrunk, shrunk, size, 0, 0, cv::INTER_AREA);
  return shrunk;
}

float Luma(const cv::Vec3f& colour) { return colour.dot({0.114F, 0.587F, 0.299F}); }

cv::Mat1f LumaOf(const cv::Mat3f& colours) {
  cv::Mat1f luma;
  cv::cvtColor(colours, luma, cv::COLOR_BGR2GRAY);
  return luma;
}

// Each channel of the result is a mix of the three, and a curve of its own, cut off at black and white.
constexpr int kTerms = 6;
using Terms = cv::Vec<float, kTerms>;

Terms TermsOf(const cv::Vec3f& colour, int channel) {
  const cv::Vec3f centred = colour * (1.0F / 128) - cv::Vec3f::all(1);
  const float own = centred[channel];
  return {1, centred[0], centred[1], centred[2], own * own, own * own * own};
}

float Predicted(const Terms& rule, const Terms& terms) { return std::clamp(rule.dot(terms), 0.0F, 255.0F); }

struct ColourRule {
  std::array<Terms, 3> channels;
  double miss = 0;  // the median, as a share of the contrast
};

using ColourPairs = std::vector<std::pair<cv::Vec3f, cv::Vec3f>>;

float Quantile(std::vector<float> values, double share) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// Least squares, repeated with less weight on what fits badly, such as a caption.
ColourRule FitColours(const ColourPairs& pairs) {
  ColourRule rule;
  std::vector<float> misses(pairs.size());
  for (int round = 0; round < 4; ++round) {
    const float usual = 3 * Quantile(misses, 0.5) + 3;
    for (int channel = 0; channel < 3; ++channel) {
      cv::Matx<double, kTerms, kTerms> squares = cv::Matx<double, kTerms, kTerms>::eye() * 1e-3;
      cv::Vec<double, kTerms> products;
      for (std::size_t i = 0; i < pairs.size(); ++i) {
        const float wanted = pairs[i].second[channel];
        const cv::Vec<double, kTerms> terms = TermsOf(pairs[i].first, channel);
        const bool is_cut_off = round > 0 && std::abs(wanted - 127.5) > 124 &&
                                std::abs(Predicted(rule.channels[channel], terms) - wanted) < 4;
        const double ratio = misses[i] * misses[i] / (usual * usual);
        const double weight = (is_cut_off ? 0.02 : 1) / (1 + ratio * ratio);
        squares += (terms * weight) * terms.t();
        products += terms * (weight * wanted);
      }
      rule.channels[channel] = squares.solve(products, cv::DECOMP_CHOLESKY);
    }
    std::ranges::transform(pairs, misses.begin(), [&](const auto& pair) {
      cv::Vec3f miss;
      for (int c = 0; c < 3; ++c)
        miss[c] = Predicted(rule.channels[c], TermsOf(pair.first, c)) - pair.second[c];
      return std::sqrt(miss.dot(miss) / 3);
    });
  }
  std::vector<float> levels(pairs.size());
  std::ranges::transform(pairs, levels.begin(), [](const auto& pair) { return Luma(pair.second); });
  rule.miss = (Quantile(misses, 0.85) + 0.5) / (Quantile(levels, 0.98) - Quantile(levels, 0.02) + 1);
  return rule;
}

// How fast the level changes at each pixel.
cv::Mat1f SteepnessOf(const cv::Mat1f& luma) {
  cv::Mat1f steepness;
  cv::morphologyEx(luma, steepness, cv::MORPH_GRADIENT, cv::Mat());
  return steepness;
}

// JPEG keeps colour far more coarsely than brightness, so a difference in colour counts for less.
cv::Mat1f GapsBetween(const cv::Mat3f& first, const cv::Mat3f& second) {
  const cv::Mat3f fine = first - second;
  const cv::Mat3f coarse = Blurred(fine, 2);
  cv::Mat1f gaps(fine.size());
  std::ranges::transform(fine, coarse, gaps.begin(), [](const cv::Vec3f& near, const cv::Vec3f& wide) {
    const float tint = std::max(std::abs(wide[0] - Luma(wide)), std::abs(wide[2] - Luma(wide)));
    return std::max(std::abs(Luma(near)), tint / 4);
  });
  return gaps;
}

// What was there before looks more like the ground around it than what was put there. On a busy ground that
// holds only on average, so a patch counts against the others only if most of it agrees.
void FindOwners(const Layers& layers, const cv::Mat1b& blemished, Difference& difference) {
  constexpr double kDecided = 0.7;
  cv::Mat1b covered;
  cv::dilate(blemished, covered, cv::Mat(), {-1, -1}, 2);
  cv::Mat3f ground = (layers.first + layers.second) / 2;
  cv::Mat1f weights(ground.size(), 1.0F);
  ground.setTo(0, covered);
  weights.setTo(0, covered);
  ground = Blurred(ground, 5);
  weights = Blurred(weights, 5);
  cv::Mat1i patches;
  std::vector<double> leads(cv::connectedComponents(covered, patches));
  std::vector<double> sizes(leads.size());
  for (int y = 0; y < ground.rows; ++y) {
    for (int x = 0; x < ground.cols; ++x) {
      if (blemished(y, x) == 0 || weights(y, x) < 0.01) continue;
      const cv::Vec3f around = ground(y, x) / weights(y, x);
      const double lead = cv::norm(layers.first(y, x) - around) - cv::norm(layers.second(y, x) - around);
      leads[patches(y, x)] += lead;
      sizes[patches(y, x)] += std::abs(lead);
    }
  }
  std::array<double, 2> owned{};
  for (std::size_t patch = 0; patch < leads.size(); ++patch) {
    if (std::abs(leads[patch]) > kDecided * sizes[patch]) owned[leads[patch] > 0 ? 0 : 1] += sizes[patch];
  }
  const double total = cv::sum(sizes)[0] + 1e-6;
  difference.owner = cv::sum(leads)[0] / total;
  difference.contested = std::ranges::min(owned) / total;
}

}  // namespace

Layers StackFrames(const Picture& first, const Picture& second) {
  const cv::Size size = (first.frame() & second.frame()).size();
  return {Blurred(Shrunk(first.colours(), size), kSmoothing),
          Blurred(Shrunk(second.colours(), size), kSmoothing), cv::Mat1b(size, 1)};
}

Layers StackAreas(const Picture& first, cv::Rect first_area, const Picture& second, cv::Rect second_area,
                  const PixelMap& map) {
  const auto smoothed = [](const cv::Mat3b& colours, double scale) {
    const cv::Size2d size = cv::Size2d(colours.size()) * (scale < 0.98 ? scale : 1);
    return Blurred(Shrunk(colours, {cvCeil(size.width), cvCeil(size.height)}), kSmoothing);
  };
  Layers layers{.first = smoothed(first.colours()(first_area), ScaleOf(map))};
  const cv::Mat3f source = smoothed(second.colours()(second_area), 1 / ScaleOf(map));
  const PixelMap to_source =
      Stretch(source.size(), second_area).inv() * map * Stretch(layers.first.size(), first_area);
  const auto warp = [&](const cv::Mat& from, cv::Mat& to, int border) {
    cv::warpAffine(from, to, to_source.get_minor<2, 3>(0, 0), layers.first.size(),
                   cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, border);
  };
  warp(source, layers.second, cv::BORDER_REPLICATE);
  warp(cv::Mat1b(source.size(), 1), layers.shared, cv::BORDER_CONSTANT);
  cv::erode(layers.shared, layers.shared, cv::Mat(), {-1, -1}, 2, cv::BORDER_CONSTANT, 0);
  return layers;
}

// An edit loses colours or highlights, so only the rule in its own direction fits well.
Layers MatchColours(Layers layers) {
  constexpr double kSampleSide = 18;
  const int step = std::max(1, cvRound(SideOf(layers.shared.size()) / kSampleSide));
  ColourPairs pairs;
  for (int y = 0; y < layers.shared.rows; y += step) {
    for (int x = y / step % step; x < layers.shared.cols; x += step) {
      if (layers.shared(y, x) != 0) pairs.emplace_back(layers.first(y, x), layers.second(y, x));
    }
  }
  if (pairs.empty()) return layers;
  const ColourRule forward = FitColours(pairs);
  for (auto& [from, to] : pairs) std::swap(from, to);
  const ColourRule backward = FitColours(pairs);
  const bool is_forward = forward.miss <= backward.miss;
  const ColourRule& rule = is_forward ? forward : backward;
  cv::Mat3f& changed = is_forward ? layers.first : layers.second;
  changed = changed.clone();
  for (cv::Vec3f& colour : changed) {
    const cv::Vec3f given = colour;
    for (int c = 0; c < 3; ++c) colour[c] = Predicted(rule.channels[c], TermsOf(given, c));
    layers.recoloured += std::abs(Luma(colour - given));
  }
  layers.recoloured /= changed.size().area();
  return layers;
}

Difference DifferenceOf(const Layers& layers) {
  // Compression may leave this many levels, and this share of the rise of an edge that both layers have.
  constexpr float kFlatLevels = 3;
  constexpr float kEdgeShare = 0.1;
  constexpr double kLeastUsual = 0.25;
  constexpr float kFlatRise = 2;
  constexpr float kEdgeRise = 12;
  const cv::Mat1f rises = cv::min(SteepnessOf(LumaOf(layers.first)), SteepnessOf(LumaOf(layers.second)));
  const cv::Mat1f gaps =
      GapsBetween(layers.first, layers.second) / (Blurred(rises, 1.5) * kEdgeShare + kFlatLevels);
  const cv::Mat1b inside = layers.shared != 0;
  std::vector<float> shared;
  for (int y = 0; y < gaps.rows; ++y) {
    for (int x = 0; x < gaps.cols; ++x) {
      if (inside(y, x) != 0) shared.push_back(gaps(y, x));
    }
  }
  if (shared.empty()) return {.level = INFINITY, .worst = INFINITY, .blemish = INFINITY};
  const auto share = [&](const cv::Mat& mask) {
    return cv::countNonZero(mask & inside) / static_cast<double>(shared.size());
  };
  Difference difference{.level = Quantile(shared, 0.7),
                        .worst = std::ranges::max(shared),
                        .plain = share(rises < kFlatRise),
                        .agreed = share((rises > kEdgeRise) & (gaps < 1))};
  // A change of brightness cuts off highlights before a thumbnail is made, which no rule can undo.
  const double usual = (difference.level + kLeastUsual) * (1 + std::min(1.5, layers.recoloured / 15));
  difference.blemish = difference.worst / usual;
  if (difference.blemish > kClearBlemish && difference.level <= kAgreeingLevel) {
    const cv::Mat1b blemished = (gaps > kClearBlemish * usual) & inside;
    difference.area = share(blemished);
    FindOwners(layers, blemished, difference);
  }
  return difference;
}

}  // namespace hack
