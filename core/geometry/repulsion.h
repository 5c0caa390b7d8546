#pragma once

#include <span>

namespace hack {

// How hard each pair of particles pushes, from their squared Euclidean gap and the product of their rooms,
// 1 - |u|². It is the repulsion's slope times the factor that the distance's gradient has at both ends, and
// zero from `reach` on. The spans have one length, a multiple of 16.
void PairStrengths(std::span<const float> gaps, std::span<const float> rooms, float reach,
                   std::span<float> out);

}  // namespace hack
