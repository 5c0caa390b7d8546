#include "server/store/decided_dataset.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/analysis/findings.h"
#include "server/store/ledger.h"

namespace hack {
namespace {

struct DecidedItem {
  TwinPlace place;
  std::string destination;  // its class from now on, or empty if it is dropped
  Settled settled = Settled::kNo;
};

std::vector<DecidedItem> DecidedItemsOf(Session& session, const DatasetRecord& dataset, bool is_unlabelled) {
  std::vector<DecidedItem> items;
  const std::optional<Ledger> ledger = FindLedger(session, dataset.name);
  if (!ledger) return items;
  const auto read = [](Row& row) { return TwinPlace{row.Text(), row.Text()}; };
  for (const Digest& file : session.All(&Row::Hash, "files_with_verdicts", ledger->id)) {
    const std::vector<TwinPlace> places =
        session.All(read, "twins_in_dataset", dataset.id, dataset.name.project, Blob(file));
    const std::vector<LedgerEntry> entries = MatchTwins(EntriesOfFile(session, *ledger, file), places);
    for (std::size_t twin = 0; twin < places.size(); ++twin) {
      const LedgerEntry& entry = entries[twin];
      if (entry.kind == DecisionKind::kNone) continue;
      DecidedItem& item = items.emplace_back(DecidedItem{places[twin]});
      if (entry.kind == DecisionKind::kDrop) continue;
      const bool moves = entry.kind == DecisionKind::kRelabel && !is_unlabelled;
      item.destination = moves ? entry.new_class : item.place.class_name;
      item.settled = entry.was_copy ? Settled::kAsCopy : Settled::kAsOriginal;
    }
  }
  return items;
}

// All are taken out before any is put back, so that two may change places.
std::int64_t CreateDecidedDataset(Session& session, const DatasetRecord& dataset,
                                  std::span<const DecidedItem> items) {
  const std::int64_t id = session.One(&Row::Integer, "create_decided_dataset", dataset.id, Now());
  session.Run("copy_items", id, dataset.id);
  for (const DecidedItem& item : items)
    session.Run("remove_item", id, item.place.class_name, item.place.path);
  for (const auto& [place, destination, settled] : items) {
    if (destination.empty() || session.Run("put_settled_item", id, dataset.id, place.class_name, place.path,
                                           destination, static_cast<int>(settled)) > 0) {
      continue;
    }
    throw Error(ErrorCode::kConflict,
                fmt::format("the decisions put two different files with the path '{}' in class '{}'; drop or "
                            "rename one of them",
                            place.path, destination));
  }
  if (session.Run("count_decided_classes", id) == 0) {
    throw Error(ErrorCode::kConflict,
                fmt::format("every image of data set '{}' has been dropped, so there is nothing to train on",
                            dataset.name.Short()));
  }
  session.Run("recount_upload", id);
  return id;
}

void LogDecisions(Session& session, std::int64_t job_id, std::span<const DecidedItem> items) {
  const auto dropped = std::ranges::count(items, Settled::kNo, &DecidedItem::settled);
  const auto kept = std::ranges::count_if(
      items, [](const DecidedItem& item) { return item.destination == item.place.class_name; });
  session.Run("add_log", job_id, Now(), static_cast<int>(Severity::kNotice),
              items.empty() ? "nobody has decided on any of these images, so all are used as they are"
                            : fmt::format("using decisions: {} dropped and left out, {} relabelled, {} kept",
                                          dropped, std::ssize(items) - dropped - kept, kept));
}

// The classes that one data set has and the other lacks.
void LogClassesOnlyIn(Session& session, std::int64_t job_id, std::int64_t one, std::int64_t other,
                      std::string_view heading) {
  constexpr std::size_t kMostNamed = 8;
  const std::vector<std::string> names = session.All(&Row::Text, "classes_only_in", one, other);
  if (names.empty()) return;
  const std::size_t named = std::min(names.size(), kMostNamed);
  session.Run("add_log", job_id, Now(), static_cast<int>(Severity::kNotice),
              fmt::format("{}: '{}'{}", heading, fmt::join(std::span(names).first(named), "', '"),
                          named < names.size() ? fmt::format(" and {} more", names.size() - named) : ""));
}

void MakeOriginal(Copy& copy) {
  copy.results.duplicate_of.clear();
  copy.results.duplicate_kind.clear();
  Remove(copy.results, Finding::kCopy);
}

}  // namespace

void HonourDecisions(Session& session, std::int64_t job_id, const DatasetRecord& dataset,
                     const JobOptions& options) {
  const std::vector<DecidedItem> items = DecidedItemsOf(session, dataset, options.unlabelled);
  const std::int64_t id = items.empty() ? dataset.id : CreateDecidedDataset(session, dataset, items);
  for (const std::string& name : options.classes) {
    if (session.Find(&Row::Integer, "dataset_has_class", id, name)) continue;
    throw Error(ErrorCode::kNotFound,
                fmt::format("with its decisions carried out, data set '{}' has no class '{}'",
                            dataset.name.Short(), name));
  }
  session.Run("point_job_at_dataset", id, job_id);
  LogDecisions(session, job_id, items);
  if (options.unlabelled) return;
  LogClassesOnlyIn(session, job_id, id, dataset.id, "classes that the decisions add");
  LogClassesOnlyIn(session, job_id, dataset.id, id, "classes that the decisions leave empty");
}

Results WithoutFindings(Results results) {
  SpareLabel(results);
  results.findings.clear();
  return results;
}

void SpareSettledCopies(std::span<Copy> group, std::span<const Settled> settled) {
  const auto kept = std::ranges::find(settled, Settled::kAsOriginal);
  if (kept != settled.end()) {
    const Copy& original = group[kept - settled.begin()];
    for (Copy& copy : group) {
      copy.results.duplicate_of = original.path;
      copy.results.duplicate_kind = NameOf(
          copy.input_hash == original.input_hash ? CopyKind::kExact : std::max(copy.kind, original.kind));
      Add(copy.results, Finding::kCopy);
    }
  }
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (settled[i] != Settled::kNo) MakeOriginal(group[i]);
  }
}

}  // namespace hack
