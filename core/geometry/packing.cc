#include "core/geometry/packing.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "core/geometry/repulsion.h"

namespace hack {
namespace {

constexpr int kDefaultSteps = 100;
constexpr std::size_t kFewestToRelax = 500;
constexpr double kMomentum = 0.8;
constexpr double kBoundaryWeight = 100;
// Lengths, as shares of the reach: the distance within which two particles repel.
constexpr double kRate = 0.02;
constexpr double kLongestStep = 0.1;  // two particles that nearly coincide would otherwise fly off the disk
constexpr double kSkin = 0.4;         // how far beyond the reach the neighbour list looks

using Pair = std::pair<std::uint32_t, std::uint32_t>;

// Every pair closer than `limit`. Hyperbolic distance is at least twice Euclidean, so such pairs lie in
// adjacent cells of a grid of limit / 2.
std::vector<Pair> PairsWithin(std::span<const Point> particles, double limit) {
  const int side = std::max(1, static_cast<int>(4 / limit));
  const auto cell = [side](double at) {
    return std::clamp(static_cast<int>((at + 1) / 2 * side), 0, side - 1);
  };
  const double limit_ratio = std::pow(std::sinh(limit / 2), 2);
  std::vector<int> last_in_cell(static_cast<std::size_t>(side) * side, -1);
  std::vector<int> previous(particles.size());
  std::vector<Pair> pairs;
  for (int i = 0; std::cmp_less(i, particles.size()); ++i) {
    const Point u = particles[i];
    const double allowed = limit_ratio * (1 - u.SquaredLength());
    for (int row = std::max(0, cell(u.y) - 1); row <= std::min(side - 1, cell(u.y) + 1); ++row) {
      for (int column = std::max(0, cell(u.x) - 1); column <= std::min(side - 1, cell(u.x) + 1); ++column) {
        for (int j = last_in_cell[row * side + column]; j >= 0; j = previous[j]) {
          const Point v = particles[j];
          if (Point{u.x - v.x, u.y - v.y}.SquaredLength() < allowed * (1 - v.SquaredLength())) {
            pairs.emplace_back(i, j);
          }
        }
      }
    }
    previous[i] = std::exchange(last_in_cell[cell(u.y) * side + cell(u.x)], i);
  }
  return pairs;
}

// Minus the Euclidean gradient of the repulsion loss.
std::vector<Point> Forces(std::span<const Point> particles, std::span<const Pair> pairs, double reach) {
  constexpr std::size_t kPairsAtOnce = 256;
  std::vector<Point> forces(particles.size());
  std::vector<double> rooms(particles.size());
  std::ranges::transform(particles, rooms.begin(), [](Point point) { return 1 - point.SquaredLength(); });
  std::array<float, kPairsAtOnce> gaps{};
  std::array<float, kPairsAtOnce> shared_rooms{};
  std::array<float, kPairsAtOnce> strengths{};
  const auto apart = [&](Pair pair) {
    return Point{particles[pair.first].x - particles[pair.second].x,
                 particles[pair.first].y - particles[pair.second].y};
  };
  for (std::size_t first = 0; first < pairs.size(); first += kPairsAtOnce) {
    const std::span<const Pair> some = pairs.subspan(first, std::min(kPairsAtOnce, pairs.size() - first));
    for (std::size_t k = 0; k < some.size(); ++k) {
      gaps[k] = static_cast<float>(apart(some[k]).SquaredLength());
      shared_rooms[k] = static_cast<float>(rooms[some[k].first] * rooms[some[k].second]);
    }
    PairStrengths(gaps, shared_rooms, static_cast<float>(reach), strengths);
    for (std::size_t k = 0; k < some.size(); ++k) {
      const Point away = apart(some[k]);
      const auto push = [&](std::size_t i, double sign) {
        const double outward = gaps[k] / rooms[i];
        forces[i].x += strengths[k] * (sign * away.x + outward * particles[i].x);
        forces[i].y += strengths[k] * (sign * away.y + outward * particles[i].y);
      };
      push(some[k].first, 1);
      push(some[k].second, -1);
    }
  }
  return forces;
}

// Moves one particle by a Riemannian step with momentum, and returns the hyperbolic length of the move.
double Move(Point& particle, Point& velocity, Point force, double rate, double longest) {
  const double unit = (1 - particle.SquaredLength()) / 2;  // Euclidean length of one hyperbolic unit
  velocity = {kMomentum * velocity.x + rate * unit * unit * force.x,
              kMomentum * velocity.y + rate * unit * unit * force.y};
  const double kept = std::min(1.0, longest * unit / std::sqrt(velocity.SquaredLength() + 1e-30));
  Point moved{particle.x + kept * velocity.x, particle.y + kept * velocity.y};
  // The boundary loss is a hinge: its step ends at the boundary, and does not bounce off it.
  if (const double radius = std::sqrt(moved.SquaredLength()); radius > kPackingRadius) {
    const double pulled = std::max(kPackingRadius, radius - kBoundaryWeight * rate * unit * unit) / radius;
    moved = {pulled * moved.x, pulled * moved.y};
  }
  velocity = {moved.x - particle.x, moved.y - particle.y};
  particle = moved;
  return std::sqrt(velocity.SquaredLength()) / unit;
}

Point FromPolar(double radius, double angle) { return {radius * std::cos(angle), radius * std::sin(angle)}; }

}  // namespace

double ParticleRadius(std::size_t count) {
  return 2 * std::asinh(std::sinh(std::atanh(kPackingRadius)) / std::sqrt(static_cast<double>(count)));
}

Packing Sunflower(std::size_t count) {
  const double golden_angle = std::numbers::pi * (3 - std::sqrt(5.0));
  const double extent = std::sinh(std::atanh(kPackingRadius));
  Packing particles(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto index = static_cast<double>(i);
    const double area_share = (index + 0.5) / static_cast<double>(count);
    particles[i] = FromPolar(std::tanh(std::asinh(extent * std::sqrt(area_share))), index * golden_angle);
  }
  return particles;
}

Packing RandomStart(std::size_t count, Generator& generator) {
  Packing particles(count);
  for (Point& particle : particles) {
    const double radius = kPackingRadius * std::sqrt(generator.Uniform());
    particle = FromPolar(radius, 2 * std::numbers::pi * generator.Uniform());
  }
  std::ranges::stable_sort(particles, {}, &Point::SquaredLength);
  return particles;
}

double Repulsion(std::span<const Point> particles) {
  if (particles.empty()) return 0;
  const double reach = 2 * ParticleRadius(particles.size());
  double total = 0;
  for (const auto& [i, j] : PairsWithin(particles, reach)) {
    total += std::pow(reach / Distance(particles[i], particles[j]), kRepulsionPower) - 1;
  }
  return total * reach / kRepulsionPower;
}

Packing Relax(Packing particles, int steps) {
  if (particles.size() < 2) return particles;
  const double reach = 2 * ParticleRadius(particles.size());
  // In strips, so that neighbours are near in memory too.
  std::ranges::stable_sort(particles, {},
                           [&](Point point) { return std::pair(std::floor(point.y / reach), point.x); });
  std::vector<Point> velocities(particles.size());
  std::vector<Pair> pairs;
  double drift = INFINITY;  // a bound on how far any particle has moved since the list was made
  for (int step = 0; step < steps; ++step) {
    if (2 * drift > kSkin * reach) {
      pairs = PairsWithin(particles, (1 + kSkin) * reach);
      drift = 0;
    }
    // The force jumps at the reach, so particles settle only as the rate falls.
    const double rate = kRate * reach * (1 - static_cast<double>(step) / steps);
    const std::vector<Point> forces = Forces(particles, pairs, reach);
    double longest = 0;
    for (std::size_t i = 0; i < particles.size(); ++i) {
      longest = std::max(longest, Move(particles[i], velocities[i], forces[i], rate, kLongestStep * reach));
    }
    drift += longest;
  }
  std::ranges::stable_sort(particles, {}, &Point::SquaredLength);
  return particles;
}

// Descent presses about 5.4 √n particles against the boundary, all at one norm. In a small class that is too
// large a share to leave unranked, and the sunflower's radii all differ.
Packing Pack(std::size_t count) {
  return count < kFewestToRelax ? Sunflower(count) : Relax(Sunflower(count), kDefaultSteps);
}

}  // namespace hack
