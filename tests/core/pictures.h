#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/features/features.h"
#include "core/random/generator.h"

namespace hack {

// Hashes that sort as their numbers do, and are never zero.
inline InputHash NumberedHash(int number) {
  return {1, static_cast<std::uint8_t>(number >> 16), static_cast<std::uint8_t>(number >> 8),
          static_cast<std::uint8_t>(number)};
}

inline Features NoiseRows(FeatureShape shape, int count, int first_number) {
  Generator generator(first_number, "noise");
  Features rows(shape);
  std::vector<std::uint8_t> row(shape.RowBytes());
  for (int i = 0; i < count; ++i) {
    std::ranges::generate(row, [&] { return generator.Below(256); });
    rows.Append(NumberedHash(first_number + i), row);
  }
  return rows;
}

// Soft bars through the middle, at about `angle` radians.
inline Features Bars(FeatureShape shape, double angle, int count, int first_number) {
  Generator generator(first_number, "bars");
  Features rows(shape);
  for (int i = 0; i < count; ++i) {
    const double tilt = angle + 0.12 * generator.Normal();
    const double shift = 0.8 * generator.Normal();
    std::vector<std::uint8_t> row;
    for (int plane_row = 0; plane_row < shape.channels * shape.side; ++plane_row) {
      for (int x = 0; x < shape.side; ++x) {
        const double across = (x - shape.side / 2.0) * std::sin(tilt) -
                              (plane_row % shape.side - shape.side / 2.0) * std::cos(tilt);
        row.push_back(static_cast<std::uint8_t>(220 * std::exp(-std::pow(across - shift, 2) / 6) +
                                                20 * generator.Uniform()));
      }
    }
    rows.Append(NumberedHash(first_number + i), row);
  }
  return rows;
}

}  // namespace hack
