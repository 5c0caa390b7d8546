#include "server/store/decision_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/store/columns.h"
#include "server/store/ledger.h"

namespace hack {
namespace {

bool MayReplace(const WantedDecision& wanted, const DecisionRecord& present) {
  if (!wanted.if_revision) return true;
  return *wanted.if_revision == 0 ? present.kind == DecisionKind::kNone
                                  : *wanted.if_revision == present.revision;
}

// To keep an image in the class that a relabel took it to is to confirm the relabel. The data set that a job
// moved it in still has it in another class, and the next job must move it again.
void SetVerdict(const WantedDecision& wanted, const TwinPlace& place, const std::string& shown_class,
                LedgerEntry& entry) {
  const bool stays = wanted.kind == DecisionKind::kKeep ||
                     (wanted.kind == DecisionKind::kRelabel && wanted.new_class == shown_class);
  if (!stays) {
    entry.kind = wanted.kind;
    entry.new_class = wanted.new_class;
    entry.was_relabelled = entry.was_relabelled || entry.kind == DecisionKind::kRelabel;
    return;
  }
  const bool may_have_moved = entry.was_relabelled && !place.class_name.empty();
  entry.kind = may_have_moved ? DecisionKind::kRelabel : DecisionKind::kKeep;
  entry.new_class = may_have_moved ? place.class_name : "";
}

// One request's decisions, on their way into a ledger that the model has followed to its end.
class DecisionRecorder {
 public:
  DecisionRecorder(Session& session, const ModelRecord& model, const Ledger& ledger, std::string author)
      : session_(session),
        model_(model),
        ledger_(ledger),
        first_revision_(ledger.revision + 1),
        author_(std::move(author)) {}

  void Add(const WantedDecision& wanted) {
    const auto read = [](Row& row) { return std::pair{row.Hash(), row.Integer() != 0}; };
    const auto image = session_.Find(read, "file_of_ranked_image", model_.id, wanted.image_id);
    if (!image) {
      throw Error(ErrorCode::kNotFound, fmt::format("model '{}' has no image with the key {}",
                                                    model_.name.Short(), wanted.image_id));
    }
    const auto& [file, is_copy] = *image;
    RankedTwins& twins = files_.try_emplace(file, session_, model_, ledger_, file).first->second;
    const std::size_t twin =
        std::ranges::lower_bound(twins.shown, wanted.image_id, {}, &DecisionRecord::image_id) -
        twins.shown.begin();
    DecisionRecord& shown = twins.shown[twin];
    if (!MayReplace(wanted, shown)) {
      ++recorded_.passed_over_count;
      return;
    }
    LedgerEntry& entry = twins.entries[twin];
    SetVerdict(wanted, twins.places[twin], shown.class_name, entry);
    entry.author = author_;
    entry.time = time_;
    entry.revision = ++ledger_.revision;
    entry.was_copy = entry.was_copy || is_copy;
    const DecisionRecord after = twins.Decided(twin);
    table_.Replace(shown, after, twin);
    const auto [change, is_first] = changes_.try_emplace(wanted.image_id, recorded_.changes.size());
    if (is_first) recorded_.changes.push_back({.before = shown});
    shown = recorded_.changes[change->second].after = after;
  }

  RecordedDecisions Finish() && {
    for (const auto& [file, twins] : files_) WriteEntries(file, twins);
    session_.Run("advance_ledger", ledger_.id, ledger_.revision);
    table_.Finish(ledger_.revision);
    return std::move(recorded_);
  }

 private:
  // Every twin gets an entry at its present place, so that this model and its data set match them exactly.
  void WriteEntries(const Digest& file, const RankedTwins& twins) {
    const auto is_new = [&](const LedgerEntry& entry) { return entry.revision >= first_revision_; };
    if (std::ranges::none_of(twins.entries, is_new)) return;
    const std::int64_t spared = std::ssize(twins.entries) -
                                std::ranges::count(twins.entries, DecisionKind::kDrop, &LedgerEntry::kind);
    for (std::size_t twin = 0; twin < twins.entries.size(); ++twin) {
      const LedgerEntry& entry = twins.entries[twin];
      const TwinPlace& place = twins.places[twin];
      if (entry.id != 0 && !is_new(entry) && entry.place == place) continue;
      session_.Run("write_entry", ledger_.id, Blob(file), entry.id, place.class_name, place.path,
                   static_cast<int>(entry.kind), entry.new_class, entry.author, entry.time, entry.revision,
                   entry.was_relabelled, entry.was_copy, is_new(entry) ? spared : entry.spared);
    }
  }

  Session& session_;
  const ModelRecord& model_;
  Ledger ledger_;
  std::int64_t first_revision_;
  std::string author_;
  Milliseconds time_ = Now();
  ShownDecisions table_{session_, model_.id};
  std::map<Digest, RankedTwins> files_;
  std::map<std::int64_t, std::size_t> changes_;  // each image's place in recorded_
  RecordedDecisions recorded_;
};

}  // namespace

RecordedDecisions DecisionStore::Record(const ModelRecord& model, std::span<const WantedDecision> wanted,
                                        const std::string& author, Commit commit) {
  FollowLedger(database_, model);
  Session session(database_);
  FollowLedger(session, model, INT64_MAX);  // what others have decided meanwhile
  if (session.One(&Row::Integer, "model_has_hashes", model.id) == 0) {
    throw Error(ErrorCode::kConflict,
                fmt::format("model '{}' comes from a file that lacks its images' hashes, which decisions are "
                            "kept by; train it again",
                            model.name.Short()));
  }
  session.Run("open_ledger", model.dataset.project, model.dataset.id);
  DecisionRecorder recorder(session, model, FindLedger(session, model.dataset).value_or(Ledger()), author);
  for (const WantedDecision& decision : wanted) recorder.Add(decision);
  RecordedDecisions recorded = std::move(recorder).Finish();
  if (commit == Commit::kYes && !recorded.changes.empty()) session.Commit();
  return recorded;
}

std::vector<DecisionRecord> DecisionStore::List(const ModelRecord& model,
                                                std::optional<std::int64_t> after_revision, Page page) {
  FollowLedger(database_, model);
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  return session.All(ReadDecision, "list_decisions", model.id,
                     std::max(page.after, LastIdOfRevision(after_revision.value_or(0))),
                     after_revision.has_value(), page.size);
}

std::vector<DecisionRecord> DecisionStore::On(const ModelRecord& model, std::span<const ImageRecord> images) {
  FollowLedger(database_, model);
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  std::vector<DecisionRecord> decisions(images.size());
  std::ranges::transform(images, decisions.begin(), [&](const ImageRecord& image) {
    return session.Find(ReadDecision, "decision_on_image", model.id, image.id).value_or(DecisionRecord());
  });
  return decisions;
}

ReviewTally DecisionStore::Tally(const ModelRecord& model) {
  const auto read_tally = [](Row& row) {
    return ReviewTally{row.Integer(), row.Integer(), row.Integer(), row.Integer()};
  };
  const auto read_list = [](Row& row) {
    return std::pair{row.Text(), ReviewTally::List{row.Integer(), row.Integer()}};
  };
  FollowLedger(database_, model);
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  ReviewTally tally = session.Find(read_tally, "review_of_model", model.id).value_or(ReviewTally());
  for (auto& list : session.All(read_list, "flag_counts", model.id)) tally.lists.insert(std::move(list));
  return tally;
}

}  // namespace hack
