#pragma once

#include <string>
#include <string_view>

#include "core/features/features.h"

namespace hack {

// A bank as a model keeps it: safetensors with `rows` and their input `hashes`.
std::string SaveBank(const Features& bank);

// Throws Error if the data is damaged or has another shape.
Features LoadBank(std::string_view safetensors, FeatureShape shape);

}  // namespace hack
