#include <cmath>

#include "tests/paper/lab/step.h"

namespace hack::lab {

// `steps` of descent from the paper's `random` start or the sunflower. Repulsions are in units of the reach.
void PackParticles(Step& step) {
  const int count = step.Count("count");
  Generator generator(0, "packing");
  const Packing particles = Relax(
      step.Text("start") == "random" ? RandomStart(count, generator) : Sunflower(count), step.Count("steps"));
  std::vector<float> points;
  for (const Point particle : particles)
    points.insert(points.end(), {static_cast<float>(particle.x), static_cast<float>(particle.y)});
  step.Give("points", points, {count, 2});
  const double reach = 2 * ParticleRadius(count);
  step.Give("reach", std::vector<float>(1, reach), {});
  step.Give("repulsion", std::vector<float>(1, Repulsion(particles) / count / reach), {});

  // That of one pair, at each share of its reach in `gaps`.
  const double pair_reach = 2 * ParticleRadius(2);
  std::vector<float> curve;
  for (const double gap : step.Numbers("gaps")) {
    const double x = std::tanh(gap * pair_reach / 4);
    curve.push_back(Repulsion(Packing{{-x, 0}, {x, 0}}) / pair_reach);
  }
  step.Give("curve", curve, {std::ssize(curve)});
}

}  // namespace hack::lab
