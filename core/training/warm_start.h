#pragma once

// Includes LibTorch: for core/ only.

#include <functional>
#include <span>
#include <vector>

#include "core/encoders/network.h"
#include "core/geometry/packing.h"

namespace hack {

// Each member's two leading principal components.
std::vector<Point> PrincipalHeadings(const at::Tensor& members, Generator& generator);

// The number of each member's first particle, counted from the centre outward. The rank of its `sparseness`
// gives a member its ring of 64 particles. Within a ring, the matching has the largest total of `alignment`.
std::vector<std::int64_t> MatchInRings(
    std::span<const double> sparseness,
    const std::function<double(std::int64_t member, std::int64_t particle)>& alignment);

// The first particle of each member, by MatchInRings(), with the cosine between it and the member's heading.
std::vector<Point> WarmStart(std::span<const Point> headings, std::span<const double> sparseness,
                             const Packing& particles);

// The same radii, each in its member's own direction, which is of unit length.
std::vector<Point> AlongDirections(std::span<const Point> directions, std::span<const double> sparseness,
                                   const Packing& particles);

}  // namespace hack
