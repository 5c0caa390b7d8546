#pragma once

#include <array>
#include <string_view>

#include "core/encoders/encoder_spec.h"

namespace hack {

// One file of a repository on huggingface.co, at a fixed commit. Models rely on exactly these weights, so
// other ones would be another Architecture.
struct PublishedWeights {
  Architecture architecture;
  std::string_view repository;
  std::string_view commit;
  std::string_view sha256;
};

inline constexpr std::string_view kWeightsFile = "model.safetensors";

inline constexpr std::array kPublishedWeights{
    PublishedWeights{Architecture::kDinov2Small, "facebook/dinov2-small",
                     "ed25f3a31f01632728cabb09d1542f84ab7b0056",
                     "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"},
    PublishedWeights{Architecture::kResNet18, "timm/resnet18.a1_in1k",
                     "491b427b45c94c7fb0e78b5474cc919aff584bbf",
                     "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"}};

}  // namespace hack
