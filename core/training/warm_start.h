#pragma once

// Includes LibTorch: for core/ only.

#include <span>
#include <vector>

#include "core/encoders/network.h"
#include "core/geometry/packing.h"

namespace hack {

// The first particle of each member: its radius by the rank of `sparseness`, and its angle by the two
// leading principal components, matched within rings of 64.
std::vector<Point> WarmStart(const at::Tensor& members, std::span<const double> sparseness,
                             const Packing& particles, Generator& generator);

}  // namespace hack
