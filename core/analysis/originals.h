#pragma once

#include <span>
#include <string>

#include "core/analysis/results.h"
#include "core/features/features.h"

namespace hack {

// One of several images, in any classes, that show the same picture.
struct Copy {
  std::string path;
  InputHash input_hash{};
  bool is_leader = false;  // its input is the one that GroupNearCopies() gave for the group
  Results results;
};

// Chooses the one that stands for the group, and makes each of the others a duplicate of it. It is well filed
// if any is, then the leader, then in the class that it fits best, then the one with the shortest path. A tie
// goes to the earlier one.
void MarkDuplicates(std::span<Copy> group);

}  // namespace hack
