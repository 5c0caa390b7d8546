#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/neighbours/anchors.h"

namespace hack {

// The kinds of image in an unlabelled data set, and the sector of the disk that each has. It knows the kind
// and the angle of each row of the bank, and any image gets its own from its neighbours there.
class KindMap {
 public:
  // `members` has the neighbours, in `bank`, of every training image. The bank is the first of those.
  KindMap(std::span<const Neighbourhood> members, const Features& bank);

  // From what AddTo() gave. Throws Error if that is damaged, or is not for this bank.
  KindMap(std::string_view safetensors, const Features& bank);

  // An encoder's weights, with the map beside them.
  std::string AddTo(std::string_view safetensors) const;

  // With a bearing, and the remoteness standardised over the image's kind.
  std::vector<Anchors> AnchorsOf(std::span<const Neighbourhood> images) const;

 private:
  Bearing BearingOf(const Neighbourhood& image) const;

  // For each row of the bank.
  std::vector<float> kinds_;  // from 0
  std::vector<float> angles_;
  // Of the remoteness, for each kind.
  std::vector<float> means_;
  std::vector<float> deviations_;
};

}  // namespace hack
