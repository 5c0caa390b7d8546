#pragma once

#include <optional>
#include <vector>

namespace hack {

// The values that become black and white.
struct ValueRange {
  double low = 0;
  double high = 1;

  bool operator==(const ValueRange&) const = default;
};

inline constexpr ValueRange kWholeWord{0, 65535};

// How a file's samples become a picture, where its format leaves that open. A model has one for all files.
struct Rendering {
  // For samples in a sensor's own units: unsigned ones of 16 bits, and signed, wider or floating-point ones.
  // Where the data set had none of a kind, each such file is scaled by the convention that its values
  // suggest.
  std::optional<ValueRange> words;
  std::optional<ValueRange> numbers;
  // The user gave the range, so it also overrides what a file of more than 8 bits says about itself.
  bool is_given = false;
  std::vector<int> bands;  // one or three, from 1; empty for the first ones
  // A large JPEG is decoded at the least size that serves, and not with room to spare.
  bool decodes_small = false;

  bool operator==(const Rendering&) const = default;
};

}  // namespace hack
