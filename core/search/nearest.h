#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hack {

// One of the rows that lie nearest to a query.
struct Hit {
  std::uint32_t row = 0;
  float distance = 0;  // Euclidean
};

// For each query, up to `count` of `rows`, nearest first. Both are vectors of `width` values, end to end. A
// query that is among the rows finds itself.
//
// It is exact while queries times rows are few. Past that it searches an index, in a time that grows as
// n log n, and may miss a row that is not clearly nearer than the rest. One input always gives one answer,
// but the last digits depend on the other queries, so no image's norm may be computed from it.
std::vector<std::vector<Hit>> FindNearest(std::span<const float> rows, std::span<const float> queries,
                                          std::size_t width, std::size_t count);

}  // namespace hack
