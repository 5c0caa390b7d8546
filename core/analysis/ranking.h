#pragma once

#include <cstddef>
#include <span>
#include <vector>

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

}  // namespace hack
