#include "core/encoders/encoder_spec.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "core/errors/error.h"

namespace hack {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 2> kRecipes{"anchored", "paper"};
constexpr std::array<std::string_view, 2> kArchitectures{"lenet", "resnet20"};

std::size_t IndexOf(std::string_view name, std::span<const std::string_view> choices,
                    const std::string& kind) {
  const auto found = std::ranges::find(choices, name);
  if (found != choices.end()) return found - choices.begin();
  std::string message = "unknown " + kind + " '" + std::string(name) + "'; choose from:";
  for (const std::string_view choice : choices) message.append(" ").append(choice);
  throw Error(ErrorKind::kInvalid, message);
}

}  // namespace

std::string_view NameOf(Recipe recipe) { return kRecipes[static_cast<std::size_t>(recipe)]; }

std::string_view NameOf(Architecture architecture) {
  return kArchitectures[static_cast<std::size_t>(architecture)];
}

Recipe ParseRecipe(std::string_view name) { return static_cast<Recipe>(IndexOf(name, kRecipes, "recipe")); }

Architecture ParseArchitecture(std::string_view name) {
  return static_cast<Architecture>(IndexOf(name, kArchitectures, "encoder"));
}

FeatureShape InputShape(Architecture architecture, int size) {
  const bool lenet = architecture == Architecture::kLeNet;
  if (size == 0) size = lenet ? 28 : 32;
  if (size < 16 || size > 128) {
    throw Error(ErrorKind::kInvalid, std::string(NameOf(architecture)) +
                                         " takes a size from 16 to 128 pixels, not " + std::to_string(size));
  }
  return {.channels = lenet ? 1 : 3, .side = size};
}

}  // namespace hack
