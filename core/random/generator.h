#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string_view>
#include <vector>

namespace hack {

// A private stream of random numbers. Nothing in core/ draws from LibTorch's generator, which the whole
// process shares, so a class's result does not depend on what was trained before it.
class Generator {
 public:
  // Streams with one seed and different names are independent.
  Generator(std::uint64_t seed, std::string_view name);

  double Uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }  // in [0, 1)
  double Normal();
  std::size_t Below(std::size_t bound) {
    return static_cast<std::size_t>(Uniform() * static_cast<double>(bound));
  }
  std::vector<std::int64_t> Permutation(std::size_t count);

 private:
  std::mt19937_64 engine_;
};

}  // namespace hack
