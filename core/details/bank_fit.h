#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/details/patch_bank.h"

namespace hack {

// A bank is chosen from the pictures that give about this many patches, whatever the size of the class. The
// first of them, with about the second number, give its projection.
inline constexpr std::size_t kSampledPatches = 1 << 18;
inline constexpr std::size_t kPatchesForProjection = 1 << 14;

struct PatchSample {
  std::vector<CodedPicture> pictures;  // in an order that has nothing to do with what they show
  std::vector<InputHash> owners;       // as the codes number them. Copies have one
  std::vector<bool> is_trusted;        // for each picture: a person has said that it is good
};

// For PatchBank::In(). The sample has at least two owners. `report` gets the share that is done, on the
// caller's thread, and may throw to stop.
std::string FitPatchBank(const Projection& projection, const PatchSample& sample, const Device& device,
                         int threads, const std::function<void(double)>& report);

}  // namespace hack
