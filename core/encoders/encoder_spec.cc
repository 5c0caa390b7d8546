#include "core/encoders/encoder_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "core/neighbours/anchors.h"

namespace hack {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 2> kRecipes{"anchored", "paper"};
constexpr std::array<std::string_view, 3> kPrecisions{"float32", "bfloat16", "float16"};

std::size_t IndexOf(std::string_view name, std::span<const std::string_view> choices,
                    const std::string& what) {
  const auto found = std::ranges::find(choices, name);
  if (found != choices.end()) return found - choices.begin();
  std::string message = "unknown " + what + " '" + std::string(name) + "'; choose from:";
  for (const std::string_view choice : choices) message.append(" ").append(choice);
  throw Error(ErrorCode::kInvalid, message);
}

void CheckRendering(const Rendering& rendering) {
  for (const std::optional<ValueRange>& range : {rendering.words, rendering.numbers}) {
    const double span = range ? range->high - range->low : 1;
    if (span <= 0 || !std::isfinite(span) || !std::isfinite(UINT16_MAX / span))
      throw Error(ErrorCode::kInvalid, "a range is a lower number and a higher one, such as --range 0,4095");
  }
  const std::size_t count = rendering.bands.size();
  if (count == 2 || count > 3 || std::ranges::any_of(rendering.bands, [](int band) { return band < 1; })) {
    throw Error(
        ErrorCode::kInvalid,
        "bands are counted from 1: one for grey, or three for red, green and blue, such as --bands 4,3,2");
  }
}

}  // namespace

std::string_view NameOf(Recipe recipe) { return kRecipes[static_cast<std::size_t>(recipe)]; }

std::string_view NameOf(Architecture architecture) { return architecture.name(); }

Recipe ParseRecipe(std::string_view name) { return static_cast<Recipe>(IndexOf(name, kRecipes, "recipe")); }

Architecture ParseArchitecture(std::string_view name) {
  std::vector choices{Architecture::kLeNet, Architecture::kResNet20};
  for (const BackboneEntry& backbone : RegisteredBackbones()) choices.emplace_back(backbone);
  choices.push_back(Architecture::kMlp);
  std::vector<std::string_view> names(choices.size());
  std::ranges::transform(choices, names.begin(), &Architecture::name);
  return choices[IndexOf(name, names, "encoder")];
}

std::string_view NameOf(Precision precision) { return kPrecisions[static_cast<std::size_t>(precision)]; }

Precision ParsePrecision(std::string_view name) {
  return static_cast<Precision>(IndexOf(name, kPrecisions, "precision"));
}

bool IsBackbone(Architecture architecture) { return architecture.backbone_ != nullptr; }

FeatureShape EncoderSpec::InputShape() const {
  if (architecture == Architecture::kMlp) return {.width = size};
  return {.channels = architecture.channels(), .side = size};
}

FeatureShape EncoderSpec::RowShape() const {
  if (!IsBackbone(architecture)) return InputShape();
  return {.width = architecture.backbone().width};
}

std::size_t EncoderSpec::BankSize(std::size_t members) const {
  constexpr std::size_t kMembersForARow = 16;
  if (unlabelled) return kUnlabelledBankSize;
  return IsScreened() ? std::clamp(members / kMembersForARow, kBankSize, kUnlabelledBankSize) : kBankSize;
}

std::uint64_t EncoderSpec::BackboneBytes() const {
  if (!IsBackbone(architecture)) return 0;
  return architecture.backbone().parameters * sizeof(float);
}

EncoderSpec Completed(EncoderSpec chosen) {
  if (chosen.unlabelled && chosen.recipe == Recipe::kPaper)
    throw Error(ErrorCode::kInvalid, "--unlabelled needs the anchored recipe; leave --recipe out");
  CheckRendering(chosen.rendering);
  const std::string name(NameOf(chosen.architecture));
  if (chosen.precision != Precision::kFloat32 && !IsBackbone(chosen.architecture)) {
    throw Error(ErrorCode::kInvalid,
                name + " runs in float32 only; --precision is for the pretrained encoders");
  }
  if (chosen.architecture == Architecture::kMlp) return chosen;
  const ImageSizes sizes = chosen.architecture.sizes();
  if (chosen.size == 0) chosen.size = sizes.usual;
  if (chosen.size < sizes.least || chosen.size > sizes.most || chosen.size % sizes.step != 0) {
    throw Error(ErrorCode::kInvalid,
                name + " takes a size from " + std::to_string(sizes.least) + " to " +
                    std::to_string(sizes.most) + " pixels" +
                    (sizes.step > 1 ? " in steps of " + std::to_string(sizes.step) : "") + ", not " +
                    std::to_string(chosen.size));
  }
  return chosen;
}

}  // namespace hack
