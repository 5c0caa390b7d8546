#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/analysis/duplicates.h"
#include "core/features/features.h"

// Which pairs of pictures are worth comparing.

namespace hack {

// Each picture is compared with this many of its nearest, by each measure.
inline constexpr std::size_t kCandidatesByCode = 4;
inline constexpr std::size_t kCandidatesByFeatures = 3;
inline constexpr std::size_t kCandidatesBySpectrum = 2;
// A backbone does not recognise a picture that lies on its side, and the spectrum does, within this distance.
inline constexpr double kMostTurnedSpectrum = 0.25;

// Two places in a list of pictures, the lower first.
using PicturePair = std::pair<std::uint32_t, std::uint32_t>;

struct Candidates {
  std::vector<PicturePair> pairs;  // sorted
  // For each picture, how unlike the others it is. Of two copies that nothing else tells apart, the less
  // unusual is likelier to be upright and unedited.
  std::vector<float> oddness;
};

// For resized and recompressed copies only.
Candidates CandidatesByCode(std::vector<Sketch> sketches);

// For edited ones too. `rows` are a backbone's features, one for each sketch.
Candidates CandidatesByFeatures(std::span<const Sketch> sketches, const Features& rows);

}  // namespace hack
