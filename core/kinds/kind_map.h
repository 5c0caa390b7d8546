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
  void AddScale(std::span<const Anchors> kind);

  // For each row of the bank.
  std::vector<float> kinds_;  // from 0
  std::vector<float> angles_;
  // Of the remoteness, for each kind. It is skewed, and more in some kinds than in others. So each side of
  // the median has a deviation of its own, and the inner one gives all kinds the same share of the centre.
  std::vector<float> medians_;
  std::vector<float> inner_deviations_;
  std::vector<float> outer_deviations_;
};

}  // namespace hack
