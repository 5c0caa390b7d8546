#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

namespace hack {

// The weight of each node's links. Every link is listed at both of its ends.
using Graph = std::vector<std::map<std::size_t, double>>;

// The community of each node, by the Louvain method. One of under `fewest` nodes
// joins the one that it is most linked to. They are numbered from 0 along a chain: the largest, and then
// each time the one most linked to the last.
std::vector<std::size_t> FindCommunities(const Graph& graph, std::size_t fewest);

// Spreads each community's nodes evenly from 0 to 1, with linked nodes near each other.
std::vector<double> LineUp(const Graph& graph, std::span<const std::size_t> communities);

}  // namespace hack
