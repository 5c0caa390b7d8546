#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace hack {

// The column given to each row.
using Assignment = std::vector<int>;

// The one-to-one assignment of least total cost, exactly, for a square matrix in row-major order.
// Throws Error if a cost is not finite.
Assignment SolveAssignment(std::span<const float> costs, std::size_t size);

}  // namespace hack
