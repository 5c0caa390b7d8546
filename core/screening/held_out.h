#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/evidence/clues.h"
#include "core/evidence/spread.h"

// A yardstick is fitted to its own members, so in a small class they seem less odd than new images of their
// sort. --false-alarm therefore goes by the norms that a yardstick made without them gives.

namespace hack {

// One for each of `sound`, of which there are at least two. The arguments are those of Yardstick.
std::vector<double> HeldOutNorms(std::span<const Clues> sound, std::span<const double> encoder_norms,
                                 Spread topic);

// A class's weights keep one for each member, in hash order.
std::string WithHeldOutNorms(std::string_view weights, std::span<const float> norms);
// Throws Error unless there are that many.
std::vector<float> HeldOutNormsIn(std::string_view weights, std::size_t members);

}  // namespace hack
