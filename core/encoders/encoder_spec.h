#pragma once

#include <cstdint>
#include <string_view>

#include "core/features/features.h"

namespace hack {

enum class Recipe : std::uint8_t { kAnchored, kPaper };
enum class Architecture : std::uint8_t { kLeNet, kResNet20 };

// The names that users type and that the store keeps. Parsing throws Error, which lists the choices.
std::string_view NameOf(Recipe recipe);
std::string_view NameOf(Architecture architecture);
Recipe ParseRecipe(std::string_view name);
Architecture ParseArchitecture(std::string_view name);

// All that is needed, beside the weights, to rebuild a class's encoder.
struct EncoderSpec {
  Recipe recipe = Recipe::kAnchored;
  Architecture architecture = Architecture::kLeNet;
  FeatureShape shape;
};

// What the architecture is fed at `size` pixels a side, or at its usual size for 0. Throws Error for a
// size that it cannot take.
FeatureShape InputShape(Architecture architecture, int size);

}  // namespace hack
