#include "core/screening/held_out.h"

#include <algorithm>

#include "core/encoders/saved_values.h"
#include "core/evidence/yardstick.h"

namespace hack {
namespace {

constexpr const char* kHeldOutNorms = "held_out.norms";

}  // namespace

std::vector<double> HeldOutNorms(std::span<const Clues> sound, std::span<const double> encoder_norms,
                                 Spread topic) {
  constexpr std::size_t kMostFolds = 50;
  const std::size_t folds = std::min(sound.size(), kMostFolds);
  std::vector<double> norms(sound.size());
  for (std::size_t fold = 0; fold < folds; ++fold) {
    std::vector<Clues> others;
    std::vector<double> their_norms;
    for (std::size_t row = 0; row < sound.size(); ++row) {
      if (row % folds == fold) continue;
      others.push_back(sound[row]);
      if (!encoder_norms.empty()) their_norms.push_back(encoder_norms[row]);
    }
    const Yardstick yardstick(others, their_norms, topic);
    for (std::size_t row = fold; row < sound.size(); row += folds)
      norms[row] = yardstick.NormOf(sound[row], encoder_norms.empty() ? 0 : encoder_norms[row]);
  }
  return norms;
}

std::string WithHeldOutNorms(std::string_view weights, std::span<const float> norms) {
  return Joined(weights, {{kHeldOutNorms, ViewOf(norms)}});
}

std::vector<float> HeldOutNormsIn(std::string_view weights, std::size_t members) {
  std::vector<float> norms = FloatsIn(ReadSafetensors(weights), kHeldOutNorms);
  RequireIntact(norms.size() == members, kHeldOutNorms);
  return norms;
}

}  // namespace hack
