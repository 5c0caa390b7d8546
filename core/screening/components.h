#pragma once

#include <cstddef>
#include <vector>

namespace hack {

using Rows = std::vector<std::size_t>;

// The connected parts of a graph that lists each row's links. A row with no links of its own is in none.
// The largest comes first, and each is in rising order.
std::vector<Rows> ConnectedParts(const std::vector<Rows>& links);

}  // namespace hack
