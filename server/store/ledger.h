#pragma once

#include <array>
#include <optional>
#include <vector>

#include "proto/wire/digest.h"
#include "server/store/database.h"
#include "server/store/twins.h"

// For store/ only: the ledger that holds a data set's decisions, and how each model follows it.
//
// A model has its own table of the decisions that fall on its images, and its own counts, so that listing
// them needs no matching. Whoever reads those first brings them up to the ledger's revision.

namespace hack {

struct Ledger {
  std::int64_t id = 0;
  std::int64_t revision = 0;
};

// Nothing until the first decision.
std::optional<Ledger> FindLedger(Session& session, const ResourceName& dataset);
std::vector<LedgerEntry> EntriesOfFile(Session& session, const Ledger& ledger, const Digest& file);

// The images of a model that have one file.
struct RankedTwins {
  RankedTwins(Session& session, const ModelRecord& model, const Ledger& ledger, const Digest& file);

  // The entry's decision as it falls on its image.
  DecisionRecord Decided(std::size_t twin) const;

  std::vector<DecisionRecord> shown;  // as the model's table has them, by rising image id
  std::vector<TwinPlace> places;
  std::vector<LedgerEntry> entries;
};

// Writes to a model's table of decisions, and keeps its counts.
class ShownDecisions {
 public:
  ShownDecisions(Session& session, std::int64_t model_id) : session_(session), model_id_(model_id) {}

  void Replace(const DecisionRecord& before, const DecisionRecord& after, std::size_t twin);
  // Once the table has all the decisions up to this one.
  void Finish(std::int64_t revision);

 private:
  Session& session_;
  std::int64_t model_id_;
  std::array<std::int64_t, 4> added_{};  // by DecisionKind
};

DecisionRecord ReadDecision(Row& row);
// The id that follows all those of this revision's records.
std::int64_t LastIdOfRevision(std::int64_t revision);

// Brings the model up to date, in transactions that hold nobody up for long. It works on a full disk.
void FollowLedger(Database& database, const ModelRecord& model);
// Takes it on by at most so many revisions, and returns whether more are left.
bool FollowLedger(Session& session, const ModelRecord& model, std::int64_t revisions);

}  // namespace hack
