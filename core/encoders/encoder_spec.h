#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "core/device/device.h"
#include "core/features/features.h"
#include "core/features/rendering.h"
#include "core/features/tiling.h"
#include "core/pretrained/registry.h"

namespace hack {

enum class Recipe : std::uint8_t { kAnchored, kPaper };
enum class Precision : std::uint8_t { kFloat32, kBfloat16, kFloat16, kInt8 };

// What --encoder chooses: one of the three networks that are trained from nothing, or a backbone. Two are
// equal if their names and descriptions are.
class Architecture {
 public:
  static const Architecture kLeNet;
  static const Architecture kResNet20;
  static const Architecture kMlp;

  // The entry need not be a registered one.
  explicit Architecture(BackboneEntry backbone)
      : backbone_(std::make_shared<const BackboneEntry>(std::move(backbone))),
        name_(backbone_->name),
        channels_(3),
        sizes_(backbone_->sizes) {}

  std::string_view name() const { return name_; }
  // Empty for one that is built in.
  std::string_view description() const { return backbone_ ? backbone_->description : std::string_view(); }
  // Of the images that it takes. kMlp takes embeddings, and has zeros.
  int channels() const { return channels_; }
  ImageSizes sizes() const { return sizes_; }
  // Only if IsBackbone().
  const BackboneEntry& backbone() const { return *backbone_; }

  bool operator==(const Architecture& other) const {
    return name_ == other.name_ && description() == other.description();
  }

 private:
  friend bool IsBackbone(const Architecture& architecture);

  constexpr Architecture(std::string_view name, int channels, ImageSizes sizes)
      : name_(name), channels_(channels), sizes_(sizes) {}

  std::shared_ptr<const BackboneEntry> backbone_;
  std::string_view name_;
  int channels_;
  ImageSizes sizes_;
};

inline constinit const Architecture Architecture::kLeNet{"lenet", 1, {.usual = 28, .least = 16, .most = 128}};
inline constinit const Architecture Architecture::kResNet20{
    "resnet20", 3, {.usual = 32, .least = 16, .most = 128}};
inline constinit const Architecture Architecture::kMlp{"mlp", 0, {}};

// The names that users type and that the store keeps. Parsing throws Error, which lists the choices.
std::string_view NameOf(Recipe recipe);
std::string_view NameOf(const Architecture& architecture);
std::string_view NameOf(Precision precision);
Recipe ParseRecipe(std::string_view name);
Architecture ParseArchitecture(std::string_view name);
Precision ParsePrecision(std::string_view name);

// Whether it is a frozen, pretrained network, over whose features each class trains a small head.
bool IsBackbone(const Architecture& architecture);

// Edition 1 of the anchored recipe trains on every image of a class. Edition 2 screens them first.
inline constexpr int kEdition = 2;

// Whether it is a backbone that cuts a picture into patches, as --details needs.
inline bool HasPatches(const Architecture& architecture) {
  return IsBackbone(architecture) && architecture.backbone().patch > 0;
}

// All that is needed, beside the weights, to rebuild a class's encoder.
struct EncoderSpec {
  Recipe recipe = Recipe::kAnchored;
  Architecture architecture = Architecture::kLeNet;
  int size = 0;                               // pixels a side; for kMlp, the width of the embeddings
  Precision precision = Precision::kFloat32;  // the backbone's
  bool unlabelled = false;  // the one class is a whole data set, with a sector for each kind of image
  int edition = kEdition;   // of the recipe. A model is always scored by the edition that trained it
  Rendering rendering;
  std::optional<DetailSpec> details;  // set if an image's oddest region counts toward its norm

  bool IsScreened() const { return recipe == Recipe::kAnchored && edition >= 2; }
  // Whether a screened class's encoder has a say in the norm, and not only in the direction. Over a class of
  // vectors it would only learn its members by heart.
  bool HasTrainedNorm() const { return unlabelled || !RowShape().IsVector(); }
  // The squared distance between rows of unit length that have nothing in common.
  double Unrelated() const {
    return IsBackbone(architecture) ? architecture.backbone().unrelated : kUnrelated;
  }
  // The patches along a tile's side. Only with `details`.
  int PatchGrid() const { return size / architecture.backbone().patch; }
  FeatureShape InputShape() const;  // what a file is turned into
  FeatureShape RowShape() const;    // what a class's encoder is fed: that, or the backbone's features of it
  std::size_t BankSize(std::size_t members) const;  // the most rows that the bank of such a class has
  std::uint64_t BackboneBytes() const;  // the most that its loaded backbone keeps; 0 if it has none
};

// The fastest that is known to keep the encoder's quality.
Precision UsualPrecision(const Architecture& architecture, const Device& device);

// `chosen`, with the architecture's usual size in place of 0. Throws Error for choices that do not go
// together.
EncoderSpec Completed(EncoderSpec chosen);

}  // namespace hack
