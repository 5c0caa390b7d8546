#include "core/kinds/graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace hack {
namespace {

using Labels = std::vector<std::size_t>;

Labels Singletons(std::size_t count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

// From 0, in the order of their first nodes.
Labels Renumbered(Labels labels) {
  std::map<std::size_t, std::size_t> numbers;
  for (std::size_t& label : labels) label = numbers.emplace(label, numbers.size()).first->second;
  return labels;
}

Labels Relabelled(Labels labels, const Labels& by) {
  for (std::size_t& label : labels) label = by[label];
  return labels;
}

// One node for each label, whose link to itself holds its inner links.
Graph Contracted(const Graph& graph, const Labels& labels) {
  Graph contracted(std::ranges::max(labels) + 1);
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (const auto& [other, weight] : graph[node]) contracted[labels[node]][labels[other]] += weight;
  }
  return contracted;
}

std::vector<double> Degrees(const Graph& graph) {
  std::vector<double> degrees(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (const auto& [other, weight] : graph[node]) degrees[node] += weight;
  }
  return degrees;
}

// Moves each node to the community where it adds most to the modularity, until none moves.
Labels Gathered(const Graph& graph) {
  constexpr double kLeastGain = 1e-9;  // or rounding could move a node to and fro for ever
  const std::vector<double> degrees = Degrees(graph);
  const double total = std::reduce(degrees.begin(), degrees.end());
  std::vector<double> volumes = degrees;
  Labels labels = Singletons(graph.size());
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t node = 0; node < graph.size(); ++node) {
      std::size_t& label = labels[node];
      volumes[label] -= degrees[node];
      std::map<std::size_t, double> links{{label, 0}};
      for (const auto& [other, weight] : graph[node]) links[labels[other]] += other == node ? 0 : weight;
      const auto gain = [&](std::size_t to) { return links.at(to) - degrees[node] * volumes[to] / total; };
      for (const auto& [to, weight] : links) {
        if (gain(to) > gain(label) + kLeastGain) {
          label = to;
          moved = true;
        }
      }
      volumes[label] += degrees[node];
    }
  }
  return Renumbered(std::move(labels));
}

// The node that is most linked to `from`, among those that are `open`; `from` itself if none is linked.
std::size_t MostLinked(const Graph& graph, std::size_t from, const auto& open) {
  std::pair<double, std::size_t> best{0, from};
  for (const auto& [other, weight] : graph[from]) {
    if (other != from && open(other) && weight > best.first) best = {weight, other};
  }
  return best.second;
}

Labels WithoutSmallOnes(const Graph& graph, Labels labels, std::size_t fewest) {
  for (std::size_t label = std::ranges::max(labels) + 1; label-- > 0;) {
    if (std::cmp_greater_equal(std::ranges::count(labels, label), fewest)) continue;
    const std::size_t host = MostLinked(Contracted(graph, labels), label, [](std::size_t) { return true; });
    std::ranges::replace(labels, label, host);
  }
  return Renumbered(std::move(labels));
}

// Each node's place in the chain.
Labels Chained(const Graph& graph) {
  std::vector<double> degrees = Degrees(graph);  // -1 once it has its place
  Labels places(graph.size());
  for (std::size_t place = 0, node = 0; place < graph.size(); ++place) {
    if (place > 0) node = MostLinked(graph, node, [&](std::size_t other) { return degrees[other] >= 0; });
    if (place == 0 || degrees[node] < 0) node = std::ranges::max_element(degrees) - degrees.begin();
    places[node] = place;
    degrees[node] = -1;
  }
  return places;
}

}  // namespace

std::vector<std::size_t> FindCommunities(const Graph& graph, std::size_t fewest) {
  Labels labels = Singletons(graph.size());
  for (Graph level = graph;;) {
    const Labels gathered = Gathered(level);
    if (std::ranges::max(gathered) + 1 == level.size()) break;
    labels = Relabelled(std::move(labels), gathered);
    level = Contracted(level, gathered);
  }
  labels = WithoutSmallOnes(graph, std::move(labels), fewest);
  return Relabelled(labels, Chained(Contracted(graph, labels)));
}

// Power iteration toward the graph's Fiedler vector. Ranking after each round keeps it from collapsing onto
// a few weakly linked nodes.
std::vector<double> LineUp(const Graph& graph, std::span<const std::size_t> communities) {
  constexpr int kRounds = 300;
  std::map<std::size_t, Labels> lines;
  for (std::size_t node = 0; node < graph.size(); ++node) lines[communities[node]].push_back(node);
  std::vector<double> places(graph.size());
  std::vector<double> smoothed(graph.size());
  for (auto& [community, line] : lines) {
    for (int round = 0; round < kRounds; ++round) {
      std::ranges::stable_sort(line, {}, [&](std::size_t node) { return smoothed[node]; });
      for (std::size_t i = 0; i < line.size(); ++i)
        places[line[i]] = (static_cast<double>(i) + 0.5) / static_cast<double>(line.size());
      for (const std::size_t node : line) {
        double pull = 0;
        double total = 0;
        for (const auto& [other, weight] : graph[node]) {
          if (communities[other] != community) continue;
          pull += weight * (places[other] - places[node]);
          total += weight;
        }
        smoothed[node] = places[node] + (total > 0 ? pull / total / 2 : 0);
      }
    }
  }
  return places;
}

}  // namespace hack
