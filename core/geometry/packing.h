#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/geometry/disk.h"
#include "core/random/generator.h"

namespace hack {

// Particles, ordered from the centre outward.
using Packing = std::vector<Point>;

inline constexpr double kPackingRadius = 0.76;   // Euclidean; the norm there is 1.99
inline constexpr double kRepulsionPower = 1.55;  // the paper's k

// The hyperbolic radius of a circle that holds one particle's share of the packing's area.
double ParticleRadius(std::size_t count);

// Equal-area radii at the golden angle: the default start.
Packing Sunflower(std::size_t count);

// The paper's start. It needs about 1,000 steps.
Packing RandomStart(std::size_t count, Generator& generator);

// The paper's repulsion loss (equation 3), summed over all pairs.
double Repulsion(std::span<const Point> particles);

// Descends on the repulsion and boundary losses (equations 3 and 4). A step takes linear time.
Packing Relax(Packing particles, int steps);

// The packing that a class of `count` images trains with.
Packing Pack(std::size_t count);

}  // namespace hack
