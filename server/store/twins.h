#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/decision_store.h"

// Twins are the images of a data set whose files are equal byte for byte. They share a hash, and yet each has
// a decision of its own. So once any is decided on, the ledger has an entry for each, and this finds out
// which image each entry is about after files have been renamed, moved, added or removed.

namespace hack {

struct TwinPlace {
  std::string class_name;  // empty if the classes are unknown, as in an unlabelled model
  std::string path;

  bool operator==(const TwinPlace&) const = default;
};

struct LedgerEntry {
  std::int64_t id = 0;  // 0 if it is not stored
  TwinPlace place;      // where the image was last seen
  DecisionKind kind = DecisionKind::kNone;
  std::string new_class;
  std::string author;
  Milliseconds time = 0;
  std::int64_t revision = 0;    // 0 if nobody has decided
  bool was_relabelled = false;  // ever
  bool was_copy = false;        // in any model where it was decided on
  std::int64_t spared = 0;      // how many twins this decision left undropped
};

// Whether its image may be in one of these classes, before its decision is carried out or after.
bool MayBeAmong(const LedgerEntry& entry, std::span<const std::string> classes);

// Returns an entry for each image. An image that none is about gets one with no id, which is blank unless
// all the twins were dropped.
std::vector<LedgerEntry> MatchTwins(std::span<const LedgerEntry> entries, std::span<const TwinPlace> images);

}  // namespace hack
