#include "server/viewing/disk_sample.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <queue>
#include <utility>

namespace hack {
namespace {

// Rings round the centre, two for each doubling of the distance. The last has all that lies beyond 16.
constexpr int kRingCount = 48;
constexpr std::uint8_t kInNoRing = kRingCount;
using RingCounts = std::array<std::size_t, kRingCount + 1>;

// Offers `take` the places below `size` until it has taken `count`. They come in the order of their reversed
// bits, so however many have come, they lie at even steps.
void TakeByPrecedence(std::size_t size, std::size_t count, std::vector<std::size_t>& taken,
                      const auto& take) {
  const std::size_t span = std::bit_ceil(size);
  std::size_t place = 0;
  for (std::size_t turn = 1; turn <= span && taken.size() < count; ++turn) {
    if (place < size && take(place)) taken.push_back(place);
    place ^= span - (span >> (std::countr_zero(turn) + 1));
  }
}

// sinh²(distance / 2), which rises with the distance and costs far less. A stored point may lie on the rim.
double Separation(Point u, Point v) {
  const auto room = [](Point point) { return std::max(1 - point.SquaredLength(), 1e-12); };
  return Point{u.x - v.x, u.y - v.y}.SquaredLength() / (room(u) * room(v));
}

std::array<double, kRingCount - 1> RingEdges() {
  std::array<double, kRingCount - 1> edges{};
  for (int ring = 0; ring < kRingCount - 1; ++ring)
    edges[ring] = std::pow(std::sinh(16 * std::exp2((ring + 2 - kRingCount) / 2.0) / 2), 2);
  return edges;
}

// Equal shares, but for the rings that hold fewer.
RingCounts RingQuotas(const RingCounts& sizes, std::size_t count) {
  RingCounts quotas{};
  for (std::size_t round = 0; count > 0; ++round) {
    for (int ring = 0; ring < kRingCount && count > 0; ++ring) {
      if (sizes[ring] <= round) continue;
      ++quotas[ring];
      --count;
    }
  }
  return quotas;
}

}  // namespace

std::vector<std::size_t> EvenSample(std::size_t size, std::size_t count) {
  count = std::min(count, size);
  const std::size_t inner = (count + 9) / 10;
  const std::size_t outer = std::min(inner, count - inner);
  std::vector<std::size_t> places(inner + outer);
  std::iota(places.begin(), places.end(), 0);
  for (std::size_t i = 0; i < outer; ++i) places[inner + i] = size - outer + i;
  TakeByPrecedence(size, count, places,
                   [&](std::size_t place) { return place >= inner && place < size - outer; });
  std::ranges::sort(places);
  return places;
}

std::vector<std::size_t> SampleAround(std::span<const Point> points, Point centre, std::size_t count) {
  if (points.size() <= count) return EvenSample(points.size(), count);
  const auto edges = RingEdges();
  std::vector<std::uint8_t> rings(points.size());
  const std::size_t nearest_count = (count + 7) / 8;
  std::priority_queue<std::pair<double, std::size_t>> nearest;
  for (std::size_t place = 0; place < points.size(); ++place) {
    const double separation = Separation(centre, points[place]);
    rings[place] = static_cast<std::uint8_t>(std::ranges::lower_bound(edges, separation) - edges.begin());
    if (nearest.size() == nearest_count && separation >= nearest.top().first) continue;
    nearest.emplace(separation, place);
    if (nearest.size() > nearest_count) nearest.pop();
  }
  std::vector<std::size_t> places;
  for (; !nearest.empty(); nearest.pop()) rings[places.emplace_back(nearest.top().second)] = kInNoRing;

  RingCounts sizes{};
  for (const std::uint8_t ring : rings) ++sizes[ring];
  RingCounts quotas = RingQuotas(sizes, count - places.size());
  TakeByPrecedence(points.size(), count, places, [&](std::size_t place) {
    std::size_t& quota = quotas[rings[place]];
    if (quota == 0) return false;
    --quota;
    return true;
  });
  std::ranges::sort(places);
  return places;
}

}  // namespace hack
