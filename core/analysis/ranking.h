#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/analysis/results.h"

namespace hack {

// The rank of each norm: 1 for the smallest. Equal norms keep their order.
std::vector<std::size_t> Ranks(std::span<const double> norms);

// The norms of one class's training images, against which any image of it is judged.
class Percentiles {
 public:
  explicit Percentiles(std::vector<double> norms);  // at least one

  // The share of the class that lies farther out. One at the same norm counts as half, so a training
  // image gets the same answer when it comes back to be scored, and a lone image gets 0.5.
  double Typicality(double norm) const;

  // The norm that `share` of the class lies within, interpolated.
  double Quantile(double share) const;

  std::span<const double> norms() const { return norms_; }  // ascending

 private:
  std::vector<double> norms_;
};

std::vector<double> NormsOf(std::span<const Results> images);

// The results of a class's distinct images, in the same order, with each one's rank and typicality.
std::vector<Results> RankClass(std::span<const Placement> placements);
void AddRanks(std::span<Results> images);

}  // namespace hack
