#include "core/screening/components.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace hack {

std::vector<Rows> ConnectedParts(const std::vector<Rows>& links) {
  Rows parents(links.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](std::size_t row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  for (std::size_t row = 0; row < links.size(); ++row) {
    for (const std::size_t other : links[row]) {
      if (!links[other].empty()) parents[root_of(other)] = root_of(row);
    }
  }
  std::vector<Rows> parts(links.size());
  for (std::size_t row = 0; row < links.size(); ++row) {
    if (!links[row].empty()) parts[root_of(row)].push_back(row);
  }
  std::erase_if(parts, [](const Rows& part) { return part.empty(); });
  std::ranges::stable_sort(parts, std::greater(), &Rows::size);
  return parts;
}

}  // namespace hack
