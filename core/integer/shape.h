#pragma once

#include <cstdint>

namespace hack {

enum class Activation : std::uint8_t { kGelu, kTanhGelu, kQuickGelu, kSwiGlu };

// The measures of a vision transformer whose blocks normalise their input.
struct TransformerShape {
  std::int64_t width = 0;
  std::int64_t heads = 0;
  std::int64_t hidden = 0;  // the width inside a block's perceptron
  std::int64_t blocks = 0;
  std::int64_t patch = 0;  // pixels a side
  double epsilon = 0;      // of its norms
  Activation activation = Activation::kGelu;

  // Whether IntegerTransformer can run it. A wider head could overflow its sums.
  bool SuitsIntegers() const {
    return width % 16 == 0 && width / heads % 8 == 0 && width / heads <= 128 && hidden % 8 == 0;
  }
};

}  // namespace hack
