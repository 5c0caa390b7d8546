#pragma once

#include <span>
#include <vector>

#include "core/details/projection.h"

namespace hack {

// For each picture, which of its patches belong to a flaw. Pictures that share a flaw vouch for each other,
// so each patch is measured against several small juries of pictures, and most of those must find it odd. A
// picture that is odd all over is another kind of thing, and has no flaw.
std::vector<std::vector<bool>> FindFlaws(std::span<const CodedPicture> pictures, const Device& device,
                                         int threads);

}  // namespace hack
