#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/features/features.h"

// Near copies: one picture, resized or recompressed. A crop or a turn is another picture.

namespace hack {

// A picture, too coarse for resizing or compression to show: 16 x 16 in grey, then 4 x 4 for each colour.
using Signature = std::array<std::uint8_t, 16 * 16 + 3 * 4 * 4>;

Signature SignatureOf(std::span<const std::uint8_t> planes, FeatureShape shape);

// Near copies have codes that differ in few bits.
std::uint64_t CodeOf(const Signature& signature);

bool AreNearCopies(const Signature& a, const Signature& b);

// For each picture, the one that stands for it: itself, or the first of its near copies. Signatures are
// asked for only where codes are close, and the time is that of sorting.
std::vector<std::size_t> GroupNearCopies(std::span<const std::uint64_t> codes,
                                         const std::function<Signature(std::size_t)>& signature_of);

}  // namespace hack
