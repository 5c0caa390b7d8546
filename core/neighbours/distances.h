#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hack {

// Squared Euclidean distances from each of `queries` to each of `rows`, a query after a query. All have
// `width` values.
// A distance depends on its two rows alone, never on the batch, so an image always gets the same anchors.

// Exact, for rows of up to 131,072 bytes.
void SquaredDistances(std::span<const std::uint8_t> queries, std::span<const std::uint8_t> rows,
                      std::size_t width, std::span<double> out);

void SquaredDistances(std::span<const float> queries, std::span<const float> rows, std::size_t width,
                      std::span<double> out);

}  // namespace hack
