#include "core/copies/code_index.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace hack {
namespace {

constexpr int kMostDifferentBits = 6;
constexpr double kMostNearSpectrum = 0.1;
constexpr std::ptrdiff_t kWindow = 8;  // the codes on each side, in each order, that one is compared with

}  // namespace

CodeIndex::CodeIndex(std::vector<Sketch> sketches) : sketches_(std::move(sketches)) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> keys(sketches_.size());
  for (int turn = 0; turn < std::ssize(orders_); ++turn) {
    for (std::uint32_t place = 0; place < keys.size(); ++place)
      keys[place] = {std::rotl(sketches_[place].code, 8 * turn), place};
    std::ranges::sort(keys);
    orders_[turn].resize(keys.size());
    std::ranges::transform(keys, orders_[turn].begin(), [](const auto& key) { return key.second; });
  }
}

std::vector<std::uint32_t> CodeIndex::Find(const Sketch& sketch, std::size_t count) const {
  std::vector<std::pair<double, std::uint32_t>> found;
  for (int turn = 0; turn < std::ssize(orders_); ++turn) {
    const std::vector<std::uint32_t>& order = orders_[turn];
    const auto turned = [&](std::uint32_t place) { return std::rotl(sketches_[place].code, 8 * turn); };
    const auto at = std::ranges::lower_bound(order, std::rotl(sketch.code, 8 * turn), {}, turned);
    const std::span<const std::uint32_t> window(at - std::min(kWindow, at - order.begin()),
                                                at + std::min(kWindow, order.end() - at));
    for (const std::uint32_t place : window) {
      if (std::popcount(sketches_[place].code ^ sketch.code) > kMostDifferentBits) continue;
      const double distance = DistanceBetween(sketches_[place].spectrum, sketch.spectrum);
      if (distance <= kMostNearSpectrum) found.emplace_back(distance, place);
    }
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  std::vector<std::uint32_t> places(std::min(count, found.size()));
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = found[i].second;
  return places;
}

}  // namespace hack
