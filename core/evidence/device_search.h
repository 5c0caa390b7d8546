#pragma once

#include <vector>

#include "core/device/device.h"
#include "core/neighbours/neighbours.h"

namespace hack {

// Exactly what FindNeighbours() finds. On a GPU, and for enough queries, matrix products make a short list
// for each, and the host measures only that.
std::vector<Neighbourhood> FindNeighboursOn(const Device& device, const Features& queries,
                                            const Features& bank, std::size_t rows = SIZE_MAX);

// The way that a GPU takes, on any device.
std::vector<Neighbourhood> FindNeighboursByProducts(const Device& device, const Features& queries,
                                                    const Features& bank, std::size_t rows);

}  // namespace hack
