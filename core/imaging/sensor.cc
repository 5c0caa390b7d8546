#include "core/imaging/sensor.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/imaging/extent.h"
#include "core/imaging/render.h"

namespace hack {
namespace {

constexpr double kOvershoot = 0.25;  // of pictures from 0 to 1 or to 255 that were resampled as numbers

// The finite values of up to 256 rows, thinned to some 256 pixels each, in rising order.
std::vector<double> SortedSample(const cv::Mat& samples) {
  std::vector<double> values;
  cv::Mat1d row;
  const int channels = samples.channels();
  for (int y = 0; y < samples.rows; y += 1 + samples.rows / 256) {
    samples.row(y).reshape(1).convertTo(row, CV_64F);
    for (int x = 0; x < samples.cols; x += 1 + samples.cols / 256)
      std::copy_n(&row(x * channels), channels, std::back_inserter(values));
  }
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  return values;
}

// Maps and scans mark "no data" with one value, such as -9999, that lies far below or above all others.
std::span<const double> WithoutMarker(std::span<const double> sorted) {
  constexpr double kFar = 8;  // times the spread of the others
  const std::span above(std::ranges::upper_bound(sorted, sorted.front()), sorted.end());
  const std::span below(sorted.begin(), std::ranges::lower_bound(sorted, sorted.back()));
  const auto spread = [](std::span<const double> values) {
    return values.empty() ? 0 : values.back() - values.front();
  };
  if (spread(above) > 0 && above.front() - sorted.front() > kFar * spread(above)) return above;
  if (spread(below) > 0 && sorted.back() - below.back() > kFar * spread(below)) return below;
  return sorted;
}

// The end of the range at which `ends` are largest: that of nine pictures in ten, and of any within `reach`
// of it.
double BulkEnd(std::vector<double> ends, double reach) {
  std::ranges::sort(ends, std::greater());
  const double bulk = ends[ends.size() < 3 ? 0 : std::max<std::size_t>(1, ends.size() / 10)];
  return *std::ranges::find_if(ends, [&](double end) { return end <= bulk + reach; });
}

ValueRange RoundedOut(double low, double high) {
  const double span = high > low ? high - low : std::max(std::abs(high), 1.0);
  const double exponent = std::floor(std::log10(span)) - 1;
  // Dividing by a whole power of ten gives the number that prints shortest.
  const auto rounded = [&](double value, double (*round)(double)) {
    const double power = std::pow(10, std::abs(exponent));
    return exponent < 0 ? round(value * power) / power : round(value / power) * power;
  };
  return {rounded(low, std::floor), rounded(low + span, std::ceil)};
}

}  // namespace

SensorExtent ExtentOf(const cv::Mat& samples) {
  SensorExtent extent{.is_words = samples.depth() == CV_16U};
  const std::vector<double> sample = SortedSample(samples);
  if (sample.empty()) return extent;
  const std::span<const double> values = WithoutMarker(sample);
  const std::size_t strays = values.size() / 1000;
  extent.low = values[strays];
  extent.high = values[values.size() - 1 - strays];
  const auto are_multiples = [&](double step) {
    return std::ranges::all_of(sample, [&](double value) { return std::fmod(value, step) == 0; });
  };
  extent.is_widened = extent.is_words && (are_multiples(257) || are_multiples(256));
  return extent;
}

std::optional<SensorExtent> MeasureExtent(std::string_view file, const ImageHeader& header,
                                          const std::vector<int>& bands) {
  const Raster raster = DecodeRaster(file, header, {});
  return IsInSensorUnits(raster) ? std::optional(ExtentOf(ShownBands(raster, bands))) : std::nullopt;
}

ValueRange ChooseRange(std::span<const SensorExtent> extents) {
  if (std::ranges::all_of(extents, &SensorExtent::is_widened)) return kWholeWord;
  std::vector<double> highs;
  std::vector<double> negated_lows;
  for (const SensorExtent& extent : extents) {
    highs.push_back(extent.high);
    negated_lows.push_back(-extent.low);
  }
  const double reach = std::max(0.0, BulkEnd(highs, 0) + BulkEnd(negated_lows, 0));
  const double high = BulkEnd(highs, reach);
  const double low = std::min(high, -BulkEnd(negated_lows, reach));
  for (const double white : {1, 255, 1023, 4095, 16383, 65535}) {
    const double slack = !extents.front().is_words && white <= 255 ? kOvershoot * white : 0;
    if (high > white + slack) continue;
    if (low >= -std::min(slack, kOvershoot * high) && high - low >= white / 4) return {0, white};
    break;
  }
  const ValueRange range = RoundedOut(low + 0.0, high);
  return std::isfinite(range.high - range.low) && range.low < range.high ? range : ValueRange{};
}

std::optional<ValueRange> GuessRange(const SensorExtent& extent, const Rendering& rendering) {
  // The same sensor's values may come in the other type.
  const std::optional<ValueRange> other = extent.is_words ? rendering.numbers : rendering.words;
  const bool is_unit = !extent.is_words && extent.low >= -kOvershoot && extent.high <= 1 + kOvershoot;
  if (is_unit) return ValueRange{0, 1};
  if (extent.is_widened) return kWholeWord;
  if (other && other != kWholeWord && other->high > 255 && extent.low < other->high &&
      extent.high > other->low)
    return other;
  if (extent.is_words) {
    if (extent.high < 512 || extent.high > 4095) return kWholeWord;
    return ValueRange{0, extent.high > 1023 ? 4095.0 : 1023.0};
  }
  if (extent.low < -kOvershoot * extent.high || extent.low > 255 || extent.high > 255 * (1 + kOvershoot))
    return std::nullopt;
  return ValueRange{0, extent.high < 4 ? 1.0 : 255.0};  // highlights may pass 1
}

}  // namespace hack
