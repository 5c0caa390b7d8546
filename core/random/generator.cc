#include "core/random/generator.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace hack {
namespace {

std::mt19937_64 SeededEngine(std::uint64_t seed, std::string_view name) {
  std::vector<std::uint32_t> words{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32)};
  for (const char letter : name) words.push_back(static_cast<unsigned char>(letter));
  std::seed_seq sequence(words.begin(), words.end());
  return std::mt19937_64(sequence);
}

}  // namespace

Generator::Generator(std::uint64_t seed, std::string_view name) : engine_(SeededEngine(seed, name)) {}

double Generator::Normal() {
  const double length = std::sqrt(-2 * std::log(1 - Uniform()));
  return length * std::cos(2 * std::numbers::pi * Uniform());
}

std::vector<std::int64_t> Generator::Permutation(std::size_t count) {
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = count; left > 1; --left) std::swap(order[left - 1], order[Below(left)]);
  return order;
}

}  // namespace hack
