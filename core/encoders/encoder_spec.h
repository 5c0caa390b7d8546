#pragma once

#include <cstdint>
#include <string_view>

#include "core/features/features.h"

namespace hack {

enum class Recipe : std::uint8_t { kAnchored, kPaper };
enum class Architecture : std::uint8_t { kLeNet, kResNet20, kDinov2Small, kResNet18, kMlp };
enum class Precision : std::uint8_t { kFloat32, kBfloat16 };

// The names that users type and that the store keeps. Parsing throws Error, which lists the choices.
std::string_view NameOf(Recipe recipe);
std::string_view NameOf(Architecture architecture);
std::string_view NameOf(Precision precision);
Recipe ParseRecipe(std::string_view name);
Architecture ParseArchitecture(std::string_view name);
Precision ParsePrecision(std::string_view name);

// Whether it is a frozen, pretrained network, over whose features each class trains a small head.
bool IsBackbone(Architecture architecture);

// All that is needed, beside the weights, to rebuild a class's encoder.
struct EncoderSpec {
  Recipe recipe = Recipe::kAnchored;
  Architecture architecture = Architecture::kLeNet;
  int size = 0;                               // pixels a side; for kMlp, the width of the embeddings
  Precision precision = Precision::kFloat32;  // the backbone's
  bool unlabelled = false;  // the one class is a whole data set, with a sector for each kind of image

  FeatureShape InputShape() const;  // what a file is turned into
  FeatureShape RowShape() const;    // what a class's encoder is fed: that, or the backbone's features of it
  std::size_t BankSize() const;     // the most rows that a class's bank has
};

// `chosen`, with the architecture's usual size in place of 0. Throws Error for choices that do not go
// together.
EncoderSpec Completed(EncoderSpec chosen);

}  // namespace hack
