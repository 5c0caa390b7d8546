#pragma once

#include <span>
#include <vector>

#include "core/analysis/findings.h"
#include "core/features/shot.h"

namespace hack {

// The median of each measure, over the shots that are measured.
Shot MedianShot(std::span<const Shot> shots);

// What is normal for the shots of one class. A shot is bad only if it is bad in itself and also much worse
// than that, so that a class of night shots has none that is dark.
class UsualShot {
 public:
  // It finds fault with no shot.
  UsualShot() = default;

  // `set_median` is the MedianShot of the whole data set, on which a small class leans.
  UsualShot(std::span<const Shot> own, const Shot& set_median);

  // Load throws Error if the values are damaged. With nothing learnt there are none.
  std::vector<float> Save() const;
  static UsualShot Load(std::span<const float> values);

  // Those of blurry, dark, overexposed, blank and tiny that apply, in that order. A blank shot has no other
  // finding, a tiny one is not blurry, and one that is not measured has none.
  std::vector<Finding> Judge(const Shot& shot) const;

 private:
  Shot usual_;
};

}  // namespace hack
