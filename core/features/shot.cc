#include "core/features/shot.h"

#include <cmath>
#include <cstring>

namespace hack {

std::array<float, kShotMeasures.size()> ValuesOf(const Shot& shot) {
  std::array<float, kShotMeasures.size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = shot.*kShotMeasures[i];
  return values;
}

std::optional<Shot> ShotFrom(std::span<const float> values) {
  if (values.size() != kShotMeasures.size()) return std::nullopt;
  Shot shot;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i]) || values[i] < 0) return std::nullopt;
    shot.*kShotMeasures[i] = values[i];
  }
  return shot;
}

std::string PackShot(const Shot& shot) {
  if (!shot.IsMeasured()) return {};
  const auto values = ValuesOf(shot);
  return {reinterpret_cast<const char*>(values.data()), sizeof(values)};
}

Shot UnpackShot(std::string_view bytes) {
  std::array<float, kShotMeasures.size()> values{};
  if (bytes.size() != sizeof(values)) return {};
  std::memcpy(values.data(), bytes.data(), sizeof(values));
  return ShotFrom(values).value_or(Shot());
}

}  // namespace hack
