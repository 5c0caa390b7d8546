#pragma once

#include <cstddef>

#include "core/features/features.h"
#include "core/random/generator.h"

namespace hack {

// Makes `count` images that do not belong with `originals`: noise, blobs, flat frames, and originals that
// are inverted, pasted over, shifted or masked. One that equals its original keeps that hash, so that
// callers can leave it out; the others have a hash of zeros.
Features Spoil(const Features& originals, std::size_t count, Generator& generator);

}  // namespace hack
