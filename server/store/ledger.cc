#include "server/store/ledger.h"

#include <algorithm>

#include "server/store/columns.h"

namespace hack {
namespace {

constexpr int kTwinBits = 24;  // of a record's id, below its revision

LedgerEntry ReadLedgerEntry(Row& row) {
  return {.id = row.Integer(),
          .place = {row.Text(), row.Text()},
          .kind = static_cast<DecisionKind>(row.Integer()),
          .new_class = row.Text(),
          .author = row.Text(),
          .time = row.Integer(),
          .revision = row.Integer(),
          .was_relabelled = row.Integer() != 0,
          .was_copy = row.Integer() != 0,
          .spared = row.Integer()};
}

std::int64_t FollowedRevision(Session& session, const ModelRecord& model) {
  return session.Find(&Row::Integer, "review_of_model", model.id).value_or(0);
}

// A decision on one twin may change which entries the others match. They then take its revision, so that
// whoever asks for the changes gets them.
void ShowFile(const RankedTwins& twins, std::int64_t latest_revision, ShownDecisions& shown) {
  for (std::size_t twin = 0; twin < twins.shown.size(); ++twin) {
    const DecisionRecord& before = twins.shown[twin];
    DecisionRecord after = twins.Decided(twin);
    if (after.revision <= before.revision) {
      if (after.kind == before.kind && after.new_class == before.new_class) continue;
      after.revision = latest_revision;
    }
    shown.Replace(before, after, twin);
  }
}

}  // namespace

std::optional<Ledger> FindLedger(Session& session, const ResourceName& dataset) {
  const auto read = [](Row& row) { return Ledger{row.Integer(), row.Integer()}; };
  return session.Find(read, "find_ledger", dataset.project, dataset.id);
}

std::vector<LedgerEntry> EntriesOfFile(Session& session, const Ledger& ledger, const Digest& file) {
  return session.All(ReadLedgerEntry, "entries_of_file", ledger.id, Blob(file));
}

RankedTwins::RankedTwins(Session& session, const ModelRecord& model, const Ledger& ledger, const Digest& file)
    : shown(session.All(ReadDecision, "ranked_twins", model.id, Blob(file))) {
  for (const DecisionRecord& image : shown)
    places.push_back({model.settings.training.encoder.unlabelled ? "" : image.class_name, image.path});
  if (places.empty()) return;
  std::vector<LedgerEntry> stored = EntriesOfFile(session, ledger, file);
  // A twin in a class that this model leaves out has not gone, so its entry is not free for another.
  if (const std::vector<std::string>& classes = model.settings.classes; !classes.empty())
    std::erase_if(stored, [&](const LedgerEntry& entry) { return !MayBeAmong(entry, classes); });
  entries = MatchTwins(stored, places);
}

DecisionRecord RankedTwins::Decided(std::size_t twin) const {
  const DecisionRecord& image = shown[twin];
  const LedgerEntry& entry = entries[twin];
  const bool is_carried_out = entry.kind == DecisionKind::kRelabel && entry.new_class == image.class_name;
  return {.image_id = image.image_id,
          .path = image.path,
          .class_name = image.class_name,
          .kind = is_carried_out ? DecisionKind::kKeep : entry.kind,
          .new_class = is_carried_out ? "" : entry.new_class,
          .author = entry.author,
          .time = entry.time,
          .revision = entry.revision};
}

void ShownDecisions::Replace(const DecisionRecord& before, const DecisionRecord& after, std::size_t twin) {
  const std::int64_t id = (after.revision << kTwinBits) + static_cast<std::int64_t>(twin % (1U << kTwinBits));
  session_.Run("show_decision", model_id_, after.image_id, id, static_cast<int>(after.kind), after.new_class,
               after.author, after.time);
  --added_.at(static_cast<std::size_t>(before.kind));
  ++added_.at(static_cast<std::size_t>(after.kind));
  const bool is_decided = after.kind != DecisionKind::kNone;
  if (is_decided != (before.kind != DecisionKind::kNone))
    session_.Run("count_decided_flags", model_id_, after.image_id, is_decided ? 1 : -1);
}

void ShownDecisions::Finish(std::int64_t revision) {
  const auto [undecided, kept, dropped, relabelled] = added_;
  session_.Run("advance_review", model_id_, revision, kept, dropped, relabelled);
}

DecisionRecord ReadDecision(Row& row) {
  DecisionRecord decision{.image_id = row.Integer(), .path = row.Text(), .class_name = row.Text()};
  decision.id = row.Integer();
  decision.revision = decision.id >> kTwinBits;
  decision.kind = static_cast<DecisionKind>(row.Integer());
  decision.new_class = row.Text();
  decision.author = row.Text();
  decision.time = row.Integer();
  return decision;
}

std::int64_t LastIdOfRevision(std::int64_t revision) {
  return (std::min(revision, INT64_MAX >> kTwinBits) << kTwinBits) + ((1 << kTwinBits) - 1);
}

void FollowLedger(Database& database, const ModelRecord& model) {
  {
    Snapshot session(database);
    const std::optional<Ledger> ledger = FindLedger(session, model.dataset);
    if (!ledger || FollowedRevision(session, model) == ledger->revision) return;
  }
  database.InBatches(
      [&](Session& session, std::int64_t rows) { return FollowLedger(session, model, 1 + rows / 4); });
}

// A file that was decided on again after these revisions waits for the step that has its last one.
bool FollowLedger(Session& session, const ModelRecord& model, std::int64_t revisions) {
  RequireModelStands(session, model.id);
  const std::optional<Ledger> ledger = FindLedger(session, model.dataset);
  const std::int64_t followed = FollowedRevision(session, model);
  if (!ledger || followed == ledger->revision) return false;
  const std::int64_t end = followed + std::min(revisions, ledger->revision - followed);
  const auto read = [](Row& row) { return std::pair{row.Hash(), row.Integer()}; };
  ShownDecisions shown(session, model.id);
  for (const auto& [file, revision] :
       session.All(read, "files_last_decided_between", ledger->id, followed, end))
    ShowFile(RankedTwins(session, model, *ledger, file), revision, shown);
  shown.Finish(end);
  return end < ledger->revision;
}

}  // namespace hack
