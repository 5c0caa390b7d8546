#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "core/analysis/results.h"
#include "core/features/features.h"

namespace hack {

// From the closest to the farthest. A near copy is only resized or recompressed.
enum class CopyKind : std::uint8_t { kExact, kNear, kEdited };

// The words of Results::duplicate_kind. Parsing throws Error.
std::string_view NameOf(CopyKind kind);
CopyKind ParseCopyKind(std::string_view name);

// Of a group of distinct inputs that show one picture, the leader is the likeliest original. Each of the
// others has a link to it.
struct CopyLink {
  InputHash copy{};
  InputHash leader{};
  CopyKind kind = CopyKind::kNear;

  bool operator==(const CopyLink&) const = default;
};

// From each copy to its leader. Leaders themselves, and inputs with no copies, are not among the keys.
using Leaders = std::map<InputHash, InputHash>;

// One of several images, in any classes, that show the same picture.
struct Copy {
  std::string path;
  InputHash input_hash{};
  CopyKind kind = CopyKind::kExact;  // what it is of the group's leader
  Results results;
};

// Chooses the one that stands for the group, and makes each of the others a duplicate of it, with the finding
// `copy`. It is well filed if any is, then the closest to the leader, then in the class that it fits best,
// then the one with the shortest path. A tie goes to the earlier one.
void MarkDuplicates(std::span<Copy> group);

}  // namespace hack
