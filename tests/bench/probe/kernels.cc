#include <algorithm>
#include <array>
#include <iostream>
#include <numeric>

#include "core/geometry/packing.h"
#include "core/matching/reassignment.h"
#include "tests/bench/probe/probe.h"

namespace hack {

void TimePacking(int count) {
  Packing particles;
  std::array<double, 5> times{};
  for (double& seconds : times) {
    const auto start = std::chrono::steady_clock::now();
    particles = Pack(count);
    seconds = SecondsSince(start);
  }
  std::ranges::sort(times);
  std::cout << times[2] << '\n';
  for (const Point particle : particles) std::cout << particle.x << ' ' << particle.y << '\n';
}

void TimeReassignment(float loyalty) {
  std::vector<Spot> points;
  std::vector<float> norms;
  std::vector<Spot> particles;
  for (std::array<float, 5> row{}; std::cin >> row[0] >> row[1] >> row[2] >> row[3] >> row[4];) {
    points.push_back({row[0], row[1]});
    norms.push_back(row[2]);
    particles.push_back({row[3], row[4]});
  }
  std::vector<std::int64_t> rows(points.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<Spot> assigned;
  double seconds = 0;
  for (int run = 0; run < 2; ++run) {  // the first takes the costs of a new process
    assigned = particles;
    const auto start = std::chrono::steady_clock::now();
    ReassignBatch({points.data(), norms.data(), assigned.data(), rows.data(), std::ssize(rows),
                   static_cast<int>(rows.size()), loyalty},
                  0);
    seconds = SecondsSince(start);
  }
  std::cout << seconds << '\n';
  for (const Spot particle : assigned) std::cout << particle.x << ' ' << particle.y << '\n';
}

}  // namespace hack
