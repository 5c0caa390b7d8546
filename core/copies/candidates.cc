#include "core/copies/candidates.h"

#include <algorithm>

#include "core/copies/code_index.h"
#include "core/search/nearest.h"

namespace hack {
namespace {

constexpr std::size_t kOddnessNeighbours = 10;

void AddPair(std::uint32_t a, std::uint32_t b, std::vector<PicturePair>& pairs) {
  if (a != b) pairs.emplace_back(std::minmax(a, b));
}

void SortPairs(std::vector<PicturePair>& pairs) {
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
}

void AddPairsBySpectrum(std::span<const Sketch> sketches, std::vector<PicturePair>& pairs) {
  std::vector<float> spectra;
  for (const Sketch& sketch : sketches)
    spectra.insert(spectra.end(), sketch.spectrum.begin(), sketch.spectrum.end());
  const auto nearest = FindNearest(spectra, spectra, sizeof(Spectrum), 1 + kCandidatesBySpectrum);
  for (std::uint32_t place = 0; place < nearest.size(); ++place) {
    for (const Hit& hit : nearest[place]) {
      if (DistanceBetween(sketches[place].spectrum, sketches[hit.row].spectrum) <= kMostTurnedSpectrum)
        AddPair(place, hit.row, pairs);
    }
  }
}

}  // namespace

Candidates CandidatesByCode(std::vector<Sketch> sketches) {
  Candidates candidates{.oddness = std::vector<float>(sketches.size())};
  const CodeIndex index(std::move(sketches));
  for (std::uint32_t place = 0; place < index.sketches().size(); ++place) {
    for (const std::uint32_t other : index.Find(index.sketches()[place], 1 + kCandidatesByCode))
      AddPair(place, other, candidates.pairs);
  }
  SortPairs(candidates.pairs);
  return candidates;
}

Candidates CandidatesByFeatures(std::span<const Sketch> sketches, const Features& rows) {
  Candidates candidates;
  const std::span<const float> values = FloatsOf(rows.bytes());
  const auto nearest = FindNearest(values, values, rows.shape().Values(), 1 + kOddnessNeighbours);
  for (std::uint32_t place = 0; place < nearest.size(); ++place) {
    const std::span<const Hit> hits = nearest[place];
    for (const Hit& hit : hits.first(std::min(hits.size(), 1 + kCandidatesByFeatures)))
      AddPair(place, hit.row, candidates.pairs);
    candidates.oddness.push_back(hits.empty() ? 0 : hits.back().distance);
  }
  AddPairsBySpectrum(sketches, candidates.pairs);
  SortPairs(candidates.pairs);
  return candidates;
}

}  // namespace hack
