#pragma once

#include <span>

#include "core/evidence/groups.h"
#include "core/screening/body.h"
#include "core/screening/components.h"

namespace hack {

// A class whose bank is made, and whose members have been measured against it.
struct MeasuredClass {
  const Features& members;
  std::span<const Clues> clues;  // one for each member
  const Rows& distinct;          // the members, with one of each set of copies, in hash order
  Spread body;                   // of Clues::from_class, over the bank
  Spread topic;                  // of Clues::from_all
};

// Searches all the members that lie outside the body for alike ones. A bank would hold too few of them.
GroupMap FindGroups(const MeasuredClass& measured, const RivalSamples& rival_samples);

}  // namespace hack
