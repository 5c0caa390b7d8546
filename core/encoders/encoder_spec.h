#pragma once

#include <cstdint>
#include <string_view>

#include "core/features/features.h"
#include "core/features/rendering.h"
#include "core/pretrained/registry.h"

namespace hack {

enum class Recipe : std::uint8_t { kAnchored, kPaper };
enum class Precision : std::uint8_t { kFloat32, kBfloat16, kFloat16 };

// What --encoder chooses: one of the three networks that are trained from nothing, or a backbone. Two are
// equal if their names are.
class Architecture {
 public:
  static const Architecture kLeNet;
  static const Architecture kResNet20;
  static const Architecture kMlp;

  // The entry need not be a registered one. It must outlast every copy of this.
  explicit Architecture(const BackboneEntry& backbone)
      : name_(backbone.name), channels_(3), sizes_(backbone.sizes), backbone_(&backbone) {}

  std::string_view name() const { return name_; }
  // Of the images that it takes. kMlp takes embeddings, and has zeros.
  int channels() const { return channels_; }
  ImageSizes sizes() const { return sizes_; }
  // Only if IsBackbone().
  const BackboneEntry& backbone() const { return *backbone_; }

  constexpr bool operator==(const Architecture& other) const { return name_ == other.name_; }

 private:
  friend bool IsBackbone(Architecture architecture);

  constexpr Architecture(std::string_view name, int channels, ImageSizes sizes)
      : name_(name), channels_(channels), sizes_(sizes) {}

  std::string_view name_;
  int channels_;
  ImageSizes sizes_;
  const BackboneEntry* backbone_ = nullptr;
};

inline constexpr Architecture Architecture::kLeNet{"lenet", 1, {.usual = 28, .least = 16, .most = 128}};
inline constexpr Architecture Architecture::kResNet20{"resnet20", 3, {.usual = 32, .least = 16, .most = 128}};
inline constexpr Architecture Architecture::kMlp{"mlp", 0, {}};

// The names that users type and that the store keeps. Parsing throws Error, which lists the choices.
std::string_view NameOf(Recipe recipe);
std::string_view NameOf(Architecture architecture);
std::string_view NameOf(Precision precision);
Recipe ParseRecipe(std::string_view name);
Architecture ParseArchitecture(std::string_view name);
Precision ParsePrecision(std::string_view name);

// Whether it is a frozen, pretrained network, over whose features each class trains a small head.
bool IsBackbone(Architecture architecture);

// Edition 1 of the anchored recipe trains on every image of a class. Edition 2 screens them first.
inline constexpr int kEdition = 2;

// All that is needed, beside the weights, to rebuild a class's encoder.
struct EncoderSpec {
  Recipe recipe = Recipe::kAnchored;
  Architecture architecture = Architecture::kLeNet;
  int size = 0;                               // pixels a side; for kMlp, the width of the embeddings
  Precision precision = Precision::kFloat32;  // the backbone's
  bool unlabelled = false;  // the one class is a whole data set, with a sector for each kind of image
  int edition = kEdition;   // of the recipe. A model is always scored by the edition that trained it
  Rendering rendering;

  bool IsScreened() const { return recipe == Recipe::kAnchored && edition >= 2; }
  // Whether a screened class's encoder has a say in the norm, and not only in the direction. Over a class of
  // vectors it would only learn its members by heart.
  bool HasTrainedNorm() const { return unlabelled || !RowShape().IsVector(); }
  FeatureShape InputShape() const;  // what a file is turned into
  FeatureShape RowShape() const;    // what a class's encoder is fed: that, or the backbone's features of it
  std::size_t BankSize(std::size_t members) const;  // the most rows that the bank of such a class has
  std::uint64_t BackboneBytes() const;  // the most that its loaded backbone keeps; 0 if it has none
};

// `chosen`, with the architecture's usual size in place of 0. Throws Error for choices that do not go
// together.
EncoderSpec Completed(EncoderSpec chosen);

}  // namespace hack
