#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hack {

// The column given to each row.
using Assignment = std::vector<int>;

// The one-to-one assignment of least total cost, for a square matrix in row-major order. It is exact for the
// costs rounded to about seven digits of their range. Throws Error if a cost is not finite.
Assignment SolveAssignment(std::span<const float> costs, std::size_t size);

// For costs as solver.h lays them out.
Assignment SolvePadded(std::span<const std::int32_t> costs, int size);

}  // namespace hack
