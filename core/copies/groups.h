#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/analysis/originals.h"
#include "core/copies/comparer.h"

namespace hack {

// One distinct input of a data set.
struct ListedPicture {
  InputHash hash{};
  std::int64_t longest_side = 0;  // of its largest file
};

// Compares the candidates, groups the pictures that are copies, and links each to its group's leader. The
// pictures are in hash order, so the result depends on no file's name. `report` is as for Comparer.
std::vector<CopyLink> GroupCopies(std::span<const ListedPicture> pictures, const Candidates& candidates,
                                  const Comparer& comparer, const std::function<void(double)>& report);

// Drops the links of any group so large that it is rather a fixed camera's view of parts that are all alike.
void DissolveFixedViews(std::vector<CopyLink>& links);

}  // namespace hack
