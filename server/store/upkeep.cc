#include "server/store/upkeep.h"

#include <fmt/ranges.h>

#include <utility>

#include "server/store/packs.h"
#include "server/store/records.h"

namespace hack {
namespace {

constexpr Milliseconds kAbandonedAfter = Milliseconds{24} * 60 * 60 * 1000;
constexpr double kLeastUse = 0.9;  // of a pack; below it, its files move to a new one

// Uploaded files cannot be made again, so none is removed on the word of a database that is known to be
// damaged.
class MetDamage : public std::exception {};

struct PackUse {
  std::string project;
  double size = 0;
  double used = 0;
};

void MoveIfSparse(Session& session, const std::filesystem::path& folder, std::int64_t pack_id) {
  const PackUse use =
      session.One([](Row& row) { return PackUse{row.Text(), row.Real(), row.Real()}; }, "pack_use", pack_id);
  if (use.used >= kLeastUse * use.size) return;
  const std::unique_ptr<File> pack = OpenPack(folder, pack_id);
  PackWriter writer(session, folder, use.project, std::nullopt);
  for (const PackedFile& file : session.All(ReadPackedFile, "files_in_pack", pack_id)) {
    if (const std::optional<std::string> content = ReadChecked(pack.get(), file)) {
      const PackWriter::Location location = writer.Append(*content);
      session.Run("pack_file", file.id, location.pack_id, location.position);
    } else {
      session.Run("unpack_file", file.id);
    }
  }
  writer.Finish();
  session.Run("purge_packs");
  session.Commit();
  RemoveStrayPacks(session, folder);
}

}  // namespace

Upkeep::Upkeep(Database& database, std::filesystem::path pack_folder)
    : database_(database), pack_folder_(std::move(pack_folder)) {
  if (!pack_folder_.empty()) create_directories(pack_folder_);
}

void Upkeep::Sweep() {
  const std::scoped_lock lock(mutex_);
  if (is_backing_up_ || pack_folder_.empty()) return;
  try {
    Purge();
  } catch (const DiskFull&) {
    return;  // what is left stays hidden, and the next sweep goes on with it
  } catch (const MetDamage&) {
    return;
  }
}

void Upkeep::Purge() {
  std::vector<std::int64_t> datasets;
  std::vector<std::int64_t> models;
  database_.CommitUsingReserve([&](Session& session) {
    RemoveStrayPacks(session, pack_folder_);
    session.Run("hide_abandoned_uploads", Now() - kAbandonedAfter);
    datasets = session.All(&Row::Integer, "doomed_datasets");
    if (DamagedPages() > 0) datasets.clear();
    models = session.All(&Row::Integer, "doomed_models");
  });
  const auto purge = [&](const char* statement, const std::vector<std::int64_t>& ids) {
    for (const std::int64_t id : ids)
      database_.InBatches(
          [&](Session& session, std::int64_t rows) { return session.Run(statement, id, rows) > 0; });
  };
  if (!datasets.empty()) {
    purge("purge_items", datasets);
    PurgeOrphans("files");
    database_.CommitUsingReserve([](Session& session) { session.Run("purge_packs"); });
    database_.CommitUsingReserve([&](Session& session) { RemoveStrayPacks(session, pack_folder_); });
  }
  // Any other page may have become free by giving its rows, damage and all, to its neighbours.
  std::set<std::int64_t> overflows;
  for (const auto& [page, owner] : database_.OwnersOfDamage()) {
    if (owner.is_overflow) overflows.insert(page);
  }
  for (const char* statement : {"purge_classes", "purge_rankings", "purge_kept_features", "purge_flags",
                                "purge_model_decisions", "purge_draft_inputs"})
    purge(statement, models);
  const bool purges = !datasets.empty() || !models.empty();
  if (purges) PurgeOrphans("thumbnails");
  if (!datasets.empty()) Repack();
  database_.CommitUsingReserve([&](Session& session) {
    for (const std::int64_t id : datasets) session.Run("purge_dataset", id);
    for (const std::int64_t id : models) session.Run("purge_model", id);
  });
  if (!overflows.empty()) {
    for (const auto& [page, owner] : database_.OwnersOfDamage()) overflows.erase(page);
    database_.ForgiveDamage(overflows);
  }
  database_.ReleaseSpace();
}

void Upkeep::PurgeOrphans(std::string_view table) {
  // A batch that is rolled back must not move the cursor, so only the batch after it does.
  std::int64_t after = 0;
  std::int64_t end = 0;
  std::int64_t last_rows = 0;
  database_.InBatches([&](Session& session, std::int64_t rows) {
    if (std::exchange(last_rows, rows) == rows) after = end;
    end = session.One(&Row::Integer, fmt::format("end_of_{}", table), after, rows);
    session.Run(fmt::format("purge_{}", table), after, end);
    if (table == "files" && DamagedPages() > 0) throw MetDamage();
    return end > 0;
  });
}

void Upkeep::Repack() {
  const std::vector<std::int64_t> packs = Snapshot(database_).All(&Row::Integer, "list_packs");
  for (const std::int64_t pack_id : packs) {
    Session session(database_);
    try {
      if (DamagedPages() == 0) MoveIfSparse(session, pack_folder_, pack_id);
    } catch (const DiskFull&) {
      continue;  // a pack with less in it may still fit
    }
  }
}

void Upkeep::Backup(const BackupSink& sink, bool with_sums) {
  if (const std::scoped_lock lock(mutex_); is_backing_up_.exchange(true))
    throw Error(ErrorCode::kConflict, "another backup is running");
  std::exception_ptr failure;
  try {
    Copy(sink, with_sums);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  is_backing_up_ = false;
  Sweep();
  if (failure) std::rethrow_exception(failure);
}

std::int64_t Upkeep::DamagedPages() const { return database_.DamagedPages(); }

// Packs only grow meanwhile, so they hold all that the copy of the database points at.
void Upkeep::Copy(const BackupSink& sink, bool with_sums) {
  constexpr std::int64_t kPartBytes = 1 << 20;
  constexpr std::size_t kMostNamed = 5;
  const std::string sums = database_.Copy([&](std::string_view part) { sink("hack.db", part); });
  for (std::size_t position = 0; with_sums && position < sums.size(); position += kPartBytes)
    sink(PageSums::PathIn({}), std::string_view(sums).substr(position, kPartBytes));
  std::vector<std::string> faults;
  if (const std::int64_t damaged_pages = DamagedPages(); damaged_pages > 0)
    faults.push_back(fmt::format("{} of hack.db's pages have changed", damaged_pages));
  const auto packs =
      Snapshot(database_).All([](Row& row) { return std::pair{row.Integer(), row.Integer()}; }, "pack_sizes");
  for (const auto& [id, size] : packs) {
    const std::unique_ptr<File> pack = OpenPack(pack_folder_, id);
    for (std::int64_t position = 0; pack && position < size; position += kPartBytes)
      sink(PackPath("packs", id), pack->Read(position, std::min(kPartBytes, size - position)));
    const std::vector<PackedFile> files = Snapshot(database_).All(ReadPackedFile, "files_in_pack", id);
    if (std::string fault = FaultOfPack(pack_folder_, id, files); !fault.empty())
      faults.push_back(std::move(fault));
  }
  std::ranges::copy(Snapshot(database_).All(&Row::Text, "dataset_faults"), std::back_inserter(faults));
  if (faults.empty()) return;
  throw Error(ErrorCode::kCorrupt, fmt::format("the store is damaged: {}{}",
                                               fmt::join(faults | std::views::take(kMostNamed), "; "),
                                               faults.size() > kMostNamed ? "; and more" : ""));
}

}  // namespace hack
