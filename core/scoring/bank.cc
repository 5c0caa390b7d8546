#include "core/scoring/bank.h"

#include "core/encoders/saved_values.h"

namespace hack {

std::string SaveBank(const Features& bank) {
  TensorViews tensors;
  AddRows(tensors, "", bank);
  return WriteSafetensors(tensors);
}

Features LoadBank(std::string_view safetensors, FeatureShape shape) {
  return RowsIn(ReadSafetensors(safetensors), "", shape);
}

}  // namespace hack
