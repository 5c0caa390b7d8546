#pragma once

#include <cstdint>
#include <span>

namespace hack {

// Squared Euclidean distances from `query` to each row of `rows`, which has out.size() rows of its length.
// A distance depends on its two rows alone, never on the batch, so an image always gets the same anchors.

// Exact, for rows of up to 131,072 bytes.
void SquaredDistances(std::span<const std::uint8_t> query, std::span<const std::uint8_t> rows,
                      std::span<double> out);

void SquaredDistances(std::span<const float> query, std::span<const float> rows, std::span<double> out);

}  // namespace hack
