#include "core/scoring/usual_shot.h"

#include "core/encoders/saved_values.h"

namespace hack {
namespace {

constexpr const char* kUsualShotTensor = "shots.usual";

}  // namespace

std::string WithUsualShot(std::string_view weights, const UsualShot& usual) {
  const std::vector<float> values = usual.Save();
  return values.empty() ? std::string(weights) : Joined(weights, {{kUsualShotTensor, ViewOf(values)}});
}

UsualShot UsualShotIn(std::string_view weights) {
  const TensorViews tensors = ReadSafetensors(weights);
  return tensors.contains(kUsualShotTensor) ? UsualShot::Load(FloatsIn(tensors, kUsualShotTensor))
                                            : UsualShot();
}

}  // namespace hack
