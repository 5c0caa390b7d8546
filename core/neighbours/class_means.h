#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/features/features.h"

namespace hack {

// The mean of the rows, but for any whose largest value is out of all proportion to the others'.
std::vector<float> SteadyMean(const Features& rows);

inline constexpr std::size_t kRivalCount = 16;

// The mean feature of each class, numbered in the order added. It narrows many classes to the few that
// are worth a closer look.
class ClassMeans {
 public:
  void Add(std::span<const float> mean);

  // Up to `count` classes, nearest first.
  std::vector<std::size_t> Nearest(std::span<const float> feature, std::size_t count) const;

  // The kRivalCount other classes nearest to this one.
  std::vector<std::size_t> RivalsOf(std::size_t index) const;

 private:
  std::size_t size_ = 0;
  std::vector<float> means_;
};

}  // namespace hack
