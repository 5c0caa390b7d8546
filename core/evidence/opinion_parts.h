#pragma once

// Includes LibTorch: for core/ only. What fitting an opinion and asking it have in common.

#include <ATen/core/Tensor.h>

#include <span>

#include "core/features/features.h"

namespace hack {

// The names in an opinion's safetensors. Those of `classes` have a value or a row for each class, and those
// of `fitted` one for each image that it was fitted on, in hash order.
namespace opinion_tensors {
inline constexpr const char* kLandmarks = "landmarks.";
inline constexpr const char* kSettings = "settings";  // the bandwidth and the sharpness
inline constexpr const char* kNumbers = "classes.numbers";
inline constexpr const char* kSizes = "classes.sizes";
inline constexpr const char* kTrained = "classes.trained";
inline constexpr const char* kNoise = "classes.noise";
inline constexpr const char* kWeights = "classes.weights";
inline constexpr const char* kFittedHashes = "fitted.hashes";
inline constexpr const char* kFittedLabels = "fitted.labels";
inline constexpr const char* kFittedLeverages = "fitted.leverages";
}  // namespace opinion_tensors

// (images, landmarks) in float32: exp(-squared distance / bandwidth). A value depends on its two rows alone.
at::Tensor Resemblance(const Features& images, const Features& landmarks, double bandwidth);

// Takes an image's own label out of its scores. `label` may be past their end, for a class that has none.
void LeaveOut(std::span<double> scores, std::size_t label, double leverage);

// In a smaller class, leaving an image out leaves too little to judge its label by.
inline constexpr float kFewestToDoubt = 4;

}  // namespace hack
