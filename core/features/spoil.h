#pragma once

#include <cstddef>

#include "core/features/features.h"
#include "core/random/generator.h"

namespace hack {

// Makes `count` rows that do not belong with `originals`. Images become noise, blobs or flat frames, or are
// inverted, pasted over, shifted or masked. Vectors get noise, or have their coordinates shuffled.
//
// A row that equals its original keeps that hash, so that callers can leave it out. The others have a hash
// of zeros.
Features Spoil(const Features& originals, std::size_t count, Generator& generator);

}  // namespace hack
