#pragma once

#include <optional>

#include "core/analysis/originals.h"
#include "core/imaging/likeness.h"

namespace hack {

// What kind of copy two pictures are of each other, if any. A template is a ground that many different
// pictures share, such as a form or a fixed camera's view. On one, what differs is the subject and no
// caption, however small it is.
inline std::optional<CopyKind> KindOfCopy(const Likeness& likeness, bool on_template) {
  constexpr double kTemplateBlemish = 3.2;
  if (likeness.relation < (on_template ? Relation::kEdited : Relation::kOverlaid)) return std::nullopt;
  if (on_template && likeness.blemish > kTemplateBlemish) return std::nullopt;
  return likeness.relation == Relation::kSame ? CopyKind::kNear : CopyKind::kEdited;
}

}  // namespace hack
