#include "core/encoders/encoder_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "core/integer/transformer.h"
#include "core/neighbours/anchors.h"

namespace hack {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 2> kRecipes{"anchored", "paper"};
constexpr std::array<std::string_view, 4> kPrecisions{"float32", "bfloat16", "float16", "int8"};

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

void CheckDetails(const EncoderSpec& chosen, const DetailSpec& details) {
  if (!chosen.IsScreened())
    throw Error(ErrorCode::kInvalid, "--details needs the anchored recipe; leave --recipe out");
  if (!HasPatches(chosen.architecture)) {
    throw Error(ErrorCode::kInvalid, "--details needs a vision transformer's patches, and encoder " +
                                         std::string(NameOf(chosen.architecture)) +
                                         " has none; leave --encoder out, which gives dinov2-small");
  }
  if (details.most_tiles < 1 || details.most_tiles > kMostTiles)
    throw Error(ErrorCode::kInvalid, "--tiles is from 1 to " + std::to_string(kMostTiles));
}

}  // namespace

std::string_view NameOf(Recipe recipe) { return kRecipes[static_cast<std::size_t>(recipe)]; }

std::string_view NameOf(const Architecture& architecture) { return architecture.name(); }

Recipe ParseRecipe(std::string_view name) { return static_cast<Recipe>(IndexOf(name, kRecipes, "recipe")); }

Architecture ParseArchitecture(std::string_view name) {
  std::vector choices{Architecture::kLeNet, Architecture::kResNet20};
  for (const BackboneEntry& backbone : RegisteredBackbones()) choices.emplace_back(backbone);
  choices.push_back(Architecture::kMlp);
  std::vector<std::string_view> names(choices.size());
  std::ranges::transform(choices, names.begin(), &Architecture::name);
  names.emplace_back("hf:OWNER/NAME");  // only for the message, since the daemon looks those up itself
  return choices.at(IndexOf(name, names, "encoder"));
}

std::string_view NameOf(Precision precision) { return kPrecisions[static_cast<std::size_t>(precision)]; }

Precision ParsePrecision(std::string_view name) {
  return static_cast<Precision>(IndexOf(name, kPrecisions, "precision"));
}

bool IsBackbone(const Architecture& architecture) { return architecture.backbone_ != nullptr; }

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
  // A file from the hub may hold far more than the network, and is in memory while that is built.
  const BackboneEntry& entry = architecture.backbone();
  return std::max<std::uint64_t>(entry.parameters * sizeof(float),
                                 entry.description.empty() ? 0 : entry.weights.bytes);
}

Precision UsualPrecision(const Architecture& architecture, const Device& device) {
  if (!IsBackbone(architecture)) return Precision::kFloat32;
  if (device.cuda) return Precision::kFloat16;
  return architecture.backbone().prefers_integers && CpuSuitsIntegers() ? Precision::kInt8
                                                                        : Precision::kFloat32;
}

EncoderSpec Completed(EncoderSpec chosen) {
  if (chosen.unlabelled && chosen.recipe == Recipe::kPaper)
    throw Error(ErrorCode::kInvalid, "--unlabelled needs the anchored recipe; leave --recipe out");
  CheckRendering(chosen.rendering);
  if (chosen.details) CheckDetails(chosen, *chosen.details);
  const std::string name(NameOf(chosen.architecture));
  if (chosen.precision != Precision::kFloat32 && !IsBackbone(chosen.architecture)) {
    throw Error(ErrorCode::kInvalid,
                name + " runs in float32 only; --precision is for the pretrained encoders");
  }
  if (chosen.precision == Precision::kInt8 && !chosen.architecture.backbone().runs_in_integers)
    throw Error(ErrorCode::kInvalid,
                name + " cannot run in int8, which is for vision transformers; leave --precision out");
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
