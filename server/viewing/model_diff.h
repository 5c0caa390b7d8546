#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "server/store/picture_store.h"

namespace hack {

// How one image differs between two models.
struct RowChange {
  std::int64_t before = 0;  // its row's id, or 0 if it was added
  std::int64_t after = 0;   // 0 if it was removed
  bool is_renamed = false;  // a file that keeps its name in another class has only moved
  bool is_replaced = false;
  bool is_moved = false;
  bool has_other_findings = false;
  bool has_crossed_threshold = false;
};

// As in hack.v1.ImageChange. Empty if nothing has changed.
std::string WordsOf(const RowChange& change);

// In the order of the later ranking, and then the removed images in the order of the earlier one. It holds
// about 70 bytes for each row of either. `check` is called now and then, and may throw to end the work.
std::vector<RowChange> DiffRankings(PictureStore& store, const ModelRecord& earlier, const ModelRecord& later,
                                    const std::function<void()>& check);

}  // namespace hack
