#include "core/imaging/render.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <opencv2/core.hpp>

#include "core/codecs/colour.h"
#include "core/imaging/extent.h"

namespace hack {
namespace {

// Whoever picks bands has a sensor's, and none of them is transparency.
int AlphaChannel(const Raster& raster, const std::vector<int>& bands) {
  return raster.alpha_may_be_band && !bands.empty() ? -1 : raster.alpha;
}

ValueRange RangeFor(const Raster& raster, const cv::Mat& shown, const Rendering& rendering) {
  const int depth = shown.depth();
  const std::optional<ValueRange>& own = depth == CV_16U ? rendering.words : rendering.numbers;
  if (depth != CV_8U && own && (rendering.is_given || raster.white == 0)) return *own;
  if (!IsInSensorUnits(raster)) return {0, raster.white > 0 ? raster.white : 255};
  const SensorExtent extent = ExtentOf(shown);
  if (const std::optional<ValueRange> guess = GuessRange(extent, rendering)) return *guess;
  throw Error(
      ErrorCode::kInvalid,
      std::format("the image has values from {:g} to {:g}, and the model has no range for such values; "
                  "train with --range LOW,HIGH",
                  extent.low, extent.high));
}

// Brings values into the range, since OpenCV's conversions wrap around past 2^31. What is not a number
// becomes black. Returns how many lay outside.
template <typename Value>
std::size_t Clamp(cv::Mat_<Value> values, ValueRange range) {
  const auto low = cv::saturate_cast<Value>(range.low);
  const auto high = cv::saturate_cast<Value>(range.high);
  std::size_t outside = 0;
  for (int y = 0; y < values.rows; ++y) {
    for (Value& value : std::span(values[y], values.cols)) {
      if (value >= low && value <= high) continue;
      value = value > high ? high : low;
      ++outside;
    }
  }
  return outside;
}

// Returns the share of the values that lay outside the range.
double Scale(cv::Mat& values, ValueRange range, int depth) {
  if (values.depth() == depth && range == ValueRange{0, 255}) return 0;
  std::size_t outside = 0;
  if (values.depth() == CV_16U)
    outside = Clamp<std::uint16_t>(values.reshape(1), {std::floor(range.low), std::ceil(range.high)});
  if (values.depth() != CV_8U && values.depth() != CV_16U) {
    if (values.depth() != CV_64F) values.convertTo(values, values.depth() == CV_32S ? CV_64F : CV_32F);
    outside = values.depth() == CV_32F ? Clamp<float>(values.reshape(1), range)
                                       : Clamp<double>(values.reshape(1), range);
  }
  const double gain = (depth == CV_8U ? 255 : UINT16_MAX) / (range.high - range.low);
  values.convertTo(values, depth, gain, -gain * range.low);
  return static_cast<double>(outside) / static_cast<double>(values.total() * values.channels());
}

// Alpha fills its type's range, or else that of the colours.
cv::Mat1b AlphaOf(const Raster& raster, ValueRange colours) {
  cv::Mat alpha;
  cv::extractChannel(raster.samples, alpha, raster.alpha);
  double opaque = raster.white > 0 ? raster.white : 255;
  if (IsInSensorUnits(raster)) {
    const double most = cv::norm(alpha, cv::NORM_INF);
    if (alpha.depth() >= CV_32F && most <= 1.25) {
      opaque = 1;
    } else {
      opaque = colours.low == 0 && most <= colours.high ? colours.high : std::max(most, 1.0);
    }
  }
  Scale(alpha, {0, opaque}, CV_8U);
  return alpha;
}

void PutOnWhite(cv::Mat& picture, const cv::Mat1b& alphas, bool premultiplied) {
  const int colours = picture.channels();
  for (int y = 0; y < picture.rows; ++y) {
    std::uint8_t* level = picture.ptr(y);
    for (const int alpha : std::span(alphas[y], alphas.cols)) {
      const int weight = premultiplied ? 255 : alpha;
      for (int colour = 0; colour < colours; ++colour, ++level)
        *level = std::min(255, (*level * weight + 127) / 255 + 255 - alpha);
    }
  }
}

}  // namespace

cv::Mat ShownBands(const Raster& raster, const std::vector<int>& bands) {
  std::vector<int> channels;  // of each band
  for (int channel = 0; channel < raster.samples.channels(); ++channel) {
    if (channel != AlphaChannel(raster, bands))
      channels.push_back(raster.is_bgr && channel < 3 ? 2 - channel : channel);
  }
  std::vector<int> chosen = bands;
  if (chosen.empty()) chosen = channels.size() >= 3 ? std::vector{1, 2, 3} : std::vector{1};
  const int count = static_cast<int>(chosen.size());
  std::vector<int> pairs;
  bool is_as_stored = count == raster.samples.channels();
  for (int i = 0; i < count; ++i) {
    if (std::cmp_greater(chosen[i], channels.size())) {
      throw Error(ErrorCode::kInvalid,
                  std::format("the image has {} {}, and --bands asks for band {}", channels.size(),
                              channels.size() == 1 ? "band" : "bands", chosen[i]));
    }
    pairs.insert(pairs.end(), {channels[chosen[i] - 1], count - 1 - i});
    is_as_stored &= channels[chosen[i] - 1] == count - 1 - i;
  }
  if (is_as_stored) return raster.samples;
  cv::Mat shown(raster.samples.size(), CV_MAKETYPE(raster.samples.depth(), count));
  cv::mixChannels(&raster.samples, 1, &shown, 1, pairs.data(), count);
  return shown;
}

void TurnUpright(cv::Mat& image, int orientation) {
  if (orientation >= 5 && orientation <= 8) image = cv::Mat(image.t());
  if (orientation == 2 || orientation == 6) cv::flip(image, image, 1);
  if (orientation == 3 || orientation == 7) cv::flip(image, image, -1);
  if (orientation == 4 || orientation == 8) cv::flip(image, image, 0);
}

Rendered Render(Raster raster, const Rendering& rendering) {
  cv::Mat picture = ShownBands(raster, rendering.bands);
  const ValueRange range = RangeFor(raster, picture, rendering);
  const cv::Mat1b alpha = AlphaChannel(raster, rendering.bands) < 0 ? cv::Mat1b() : AlphaOf(raster, range);
  raster.samples.release();
  // A profile describes colours, and not bands that were picked or values that were stretched.
  const bool has_colours = rendering.bands.empty() && range.low == 0;
  const auto conversion = has_colours ? ColourConversion::For(raster.profile, picture.channels()) : nullptr;
  const bool is_clipped =
      Scale(picture, range, conversion && picture.depth() != CV_8U ? CV_16U : CV_8U) > 0.5;
  if (raster.inverted) cv::bitwise_not(picture, picture);
  if (conversion && raster.premultiplied && !alpha.empty()) {  // the profile is for the colours alone
    cv::Mat alphas;
    cv::merge(std::vector<cv::Mat>(picture.channels(), alpha), alphas);
    cv::divide(picture, alphas, picture, 255, picture.type());
    raster.premultiplied = false;
  }
  if (conversion) picture = conversion->Apply(picture);
  if (!alpha.empty()) PutOnWhite(picture, alpha, raster.premultiplied);
  TurnUpright(picture, raster.orientation);
  return {picture, is_clipped};
}

}  // namespace hack
