#pragma once

// Includes LibTorch: for core/ only.

#include <span>
#include <vector>

#include "core/encoders/network.h"
#include "core/geometry/packing.h"

namespace hack {

inline constexpr std::size_t kRingSize = 64;

// Each member's two leading principal components.
std::vector<Point> PrincipalHeadings(const at::Tensor& members, Generator& generator);

// The first particle of each member: its radius by the rank of `sparseness`, and its angle by its heading,
// matched within rings of kRingSize.
std::vector<Point> WarmStart(std::span<const Point> headings, std::span<const double> sparseness,
                             const Packing& particles);

// The same radii, each in its member's own direction, which is of unit length.
std::vector<Point> AlongDirections(std::span<const Point> directions, std::span<const double> sparseness,
                                   const Packing& particles);

}  // namespace hack
