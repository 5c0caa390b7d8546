#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/features/features.h"

// Short descriptions of a picture, by which its likely copies are found. They only propose pairs, which
// core/copies/ then compares.

namespace hack {

// A picture, too coarse for resizing or compression to show: 16 x 16 in grey, then 4 x 4 for each colour.
using Signature = std::array<std::uint8_t, 16 * 16 + 3 * 4 * 4>;

Signature SignatureOf(std::span<const std::uint8_t> planes, FeatureShape shape);

// Resized and recompressed copies have codes that differ in few bits.
std::uint64_t CodeOf(const Signature& signature);

// The strengths of a picture's lowest frequencies. Quarter turns, mirroring, brightness and contrast leave
// them as they are.
using Spectrum = std::array<std::uint8_t, 64>;

// From 0 for equal ones to about 1.4.
double DistanceBetween(const Spectrum& a, const Spectrum& b);

struct Sketch {
  std::uint64_t code = 0;
  Spectrum spectrum{};
};

Sketch SketchOf(const Signature& signature);

// As models keep it. Unpacking throws Error for bytes of another length.
std::string PackSketch(const Sketch& sketch);
Sketch UnpackSketch(std::string_view bytes);

}  // namespace hack
