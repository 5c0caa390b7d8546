#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/analysis/results.h"
#include "core/encoders/class_encoder.h"
#include "core/evidence/groups.h"
#include "core/evidence/yardstick.h"

namespace hack {

// All that a screened class has learnt. Ranking and scoring both judge images through it, which is why they
// agree. Thread-safe.
class Assessor {
 public:
  // Throws Error if the weights are damaged, or are not for this spec and bank.
  Assessor(const EncoderSpec& spec, std::string_view weights, const Features& bank, const Device& device);

  const KindMap* kinds() const { return kinds_.get(); }
  const Yardstick& yardstick() const { return yardstick_; }

  // Every result that the features alone decide, but for the rank, the typicality, a suggestion's margin and
  // the finding `defect`. With no `is_labelled`, the class was only a guess, and its label is not judged.
  std::vector<Results> Judge(const Features& images, std::span<const Clues> clues, const Surroundings& around,
                             bool is_labelled = true) const;

 private:
  ClassEncoder encoder_;
  Yardstick yardstick_;
  GroupMap groups_;
  std::unique_ptr<const KindMap> kinds_;  // of an unlabelled class
};

// A blank picture can lie near a sparse class by its features. This moves one that has that finding to the
// rim.
void MoveOutIfBlank(Results& results);

}  // namespace hack
