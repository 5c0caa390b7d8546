#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/analysis/results.h"
#include "core/random/generator.h"

namespace hack {

enum class Strategy : std::uint8_t {
  kBalanced,
  kTypical,
  kAtypical,
  kRandom,
  kFirstBalanced,  // what `balanced` means for a model of the first edition, which keeps giving the subsets
                   // that it gave
};

// Throws Error, which lists the choices.
Strategy ParseStrategy(std::string_view name);

// Chooses `fraction` of one class, rounded, but at least one. Takes the class by rank, and returns places in
// it, ascending. docs/method.md describes the strategies.
std::vector<std::size_t> SelectSubset(std::span<const Results> ranked, double fraction, Strategy strategy,
                                      Generator& generator);

// Shares `count` among classes of these sizes, in proportion and by largest remainders. Each gets at least
// one, and if there are too few for that, the largest get one each. None gets more than it has.
std::vector<std::int64_t> ShareOut(std::span<const std::int64_t> sizes, std::int64_t count);

}  // namespace hack
