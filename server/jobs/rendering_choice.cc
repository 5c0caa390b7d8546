#include "server/jobs/rendering_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace hack {
namespace {

// A few deep files among ordinary ones are too few to learn a range from. A dark one would just be
// brightened.
constexpr std::int64_t kFewDeepFiles = 8;

std::optional<ValueRange> RangeOfKind(bool words, std::span<const Glimpse> sample, std::int64_t image_count,
                                      const JobLog& log) {
  std::vector<SensorExtent> extents;
  for (const Glimpse& glimpse : sample) {
    if (glimpse.extent && glimpse.extent->is_words == words) extents.push_back(*glimpse.extent);
  }
  const bool are_strays =
      std::ssize(extents) < kFewDeepFiles && 10 * std::ssize(extents) < image_count &&
      std::ranges::all_of(
          extents, [](const SensorExtent& extent) { return GuessRange(extent, {}).has_value(); });
  if (extents.empty() || are_strays) return std::nullopt;
  const ValueRange range = ChooseRange(extents);
  log.Write(
      Severity::kNotice,
      fmt::format(
          "in all images of {}, the range from {} to {} is shown as black to white; --range sets another",
          words ? "16 bits" : "signed or floating-point values", range.low, range.high));
  const auto beyond = std::ranges::count_if(extents, [&](const SensorExtent& extent) {
    const double eighth = (range.high - range.low) / 8;
    return extent.high > range.high + 2 * eighth || extent.low < range.low - 2 * eighth;
  });
  if (beyond > 0) {
    log.Write(
        Severity::kWarning,
        fmt::format("{} of {} such images that were sampled reach far outside that range, and are clipped",
                    beyond, extents.size()));
  }
  const auto flattened = std::ranges::count_if(extents, [&](const SensorExtent& extent) {
    return extent.high > extent.low && 32 * (extent.high - extent.low) < range.high - range.low;
  });
  if (4 * flattened >= std::ssize(extents)) {
    log.Write(
        Severity::kWarning,
        fmt::format(
            "{} of {} such images that were sampled use very little of that range, and will look blank; "
            "rank each kind of sensor apart, or give --range",
            flattened, extents.size()));
  }
  return range;
}

}  // namespace

Rendering ChooseRendering(const JobOptions& options, std::span<const Glimpse> sample,
                          std::int64_t image_count, const JobLog& log) {
  const auto odd = std::ranges::find_if(
      sample, [](const Glimpse& glimpse) { return glimpse.bands == 2 || glimpse.bands > 3; });
  if (odd != sample.end() && options.bands.empty()) {
    log.Write(Severity::kNotice,
              fmt::format("of images with {} bands, using {}; --bands picks others", odd->bands,
                          odd->bands == 2 ? "the first" : "1, 2 and 3 as red, green and blue"));
  }
  if (options.bands.empty() && std::ranges::any_of(sample, &Glimpse::alpha_may_be_band)) {
    log.Write(Severity::kWarning,
              "some TIFF files call their fourth band transparency, and are put on white by it; if it is a "
              "sensor's, such as infrared, give --bands 1,2,3");
  }
  if (std::ranges::any_of(sample, &Glimpse::has_more_pages))
    log.Write(Severity::kNotice, "of files with several pages or frames, the first is used");
  if (!options.range) {
    return {.words = RangeOfKind(true, sample, image_count, log),
            .numbers = RangeOfKind(false, sample, image_count, log),
            .bands = options.bands};
  }
  if (std::ranges::none_of(sample, &Glimpse::is_deep))
    log.Write(Severity::kWarning, "--range is for images of more than 8 bits, and this data set has none");
  return {.words = options.range, .numbers = options.range, .is_given = true, .bands = options.bands};
}

}  // namespace hack
