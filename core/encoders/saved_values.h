#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/encoders/safetensors.h"
#include "core/features/features.h"

// What a model keeps in safetensors beside its networks' weights. Reading throws Error if it is damaged.

namespace hack {

// It borrows the values.
TensorView ViewOf(std::span<const float> values);
// They are finite.
std::vector<float> FloatsIn(const TensorViews& tensors, const std::string& name);

// As PREFIXhashes and PREFIXrows, which borrow from `rows`.
void AddRows(TensorViews& tensors, const std::string& prefix, const Features& rows);
// There is at least one.
Features RowsIn(const TensorViews& tensors, const std::string& prefix, FeatureShape shape);

// A file with the tensors of `safetensors` and those of `more`.
std::string Joined(std::string_view safetensors, const TensorViews& more);

// Throws Error, which names `what`, unless that holds.
void RequireIntact(bool holds, std::string_view what);

}  // namespace hack
