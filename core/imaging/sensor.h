#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/codecs/header.h"
#include "core/features/rendering.h"

// Choosing which of a sensor's values become black and white.

namespace hack {

// Where a picture's values lie, but for a few stray pixels and a value that stands for no data.
struct SensorExtent {
  bool is_words = false;  // unsigned, of 16 bits
  double low = 0;
  double high = 0;
  bool is_widened = false;  // they were bytes, stretched to 16 bits
};

// Of the bands that would be shown. Nothing if the file itself says which value is white. Throws Error.
std::optional<SensorExtent> MeasureExtent(std::string_view file, const ImageHeader& header,
                                          const std::vector<int>& bands);

// One range for pictures of one kind, of which there is at least one. It is a conventional one, such as 0 to
// 4095, if they fill much of that. Pictures that lie far beyond the rest have no say.
ValueRange ChooseRange(std::span<const SensorExtent> extents);

// For a picture of a kind that `rendering` has no range for: what its values suggest, if anything.
std::optional<ValueRange> GuessRange(const SensorExtent& extent, const Rendering& rendering);

}  // namespace hack
