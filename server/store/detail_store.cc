#include "server/store/detail_store.h"

#include <tuple>

#include "core/analysis/findings.h"
#include "server/results/json.h"
#include "server/store/columns.h"

namespace hack {

std::vector<DraftClass> DetailStore::WithoutBanks(const Draft& draft) {
  return Snapshot(database_).All(ReadDraftClass, "classes_without_patches", draft.id);
}

std::vector<DraftClass> DetailStore::WithBanks(const Draft& draft) {
  return Snapshot(database_).All(ReadDraftClass, "classes_with_patches", draft.id);
}

std::vector<StoredFile> DetailStore::Sample(const Draft& draft, std::size_t number, std::int64_t count) {
  const auto read = [](Row& row) { return StoredFile{row.Integer(), row.Integer(), row.Integer() != 0}; };
  return Snapshot(database_).All(read, "files_for_patches", draft.id, number, draft.dataset_id, count);
}

UnmeasuredFiles DetailStore::Unmeasured(const Draft& draft, std::size_t number, std::string_view from,
                                        std::int64_t count) {
  UnmeasuredFiles found;
  const auto read = [&](Row& row) {
    const StoredFile file = ReadStoredFile(row);
    found.last_hash = row.Text();
    if (found.first_hash.empty()) found.first_hash = found.last_hash;
    return file;
  };
  found.files = Snapshot(database_).All(read, "unmeasured_files", draft.id, number, Blob(from), count);
  return found;
}

void DetailStore::SaveBank(const Draft& draft, std::size_t number, std::string_view bank) {
  Session session(database_);
  session.Run("save_patches", draft.id, number, Blob(bank));
  session.Commit();
}

std::string DetailStore::BankOf(const Draft& draft, std::size_t number) {
  return Snapshot(database_).Find(ReadIfIntact, "load_patches", draft.id, number).value_or("");
}

void DetailStore::SaveRegions(const Draft& draft, std::size_t number,
                              const std::map<std::int64_t, Regions>& regions) {
  Session session(database_);
  for (const auto& [file_id, found] : regions)
    session.Run("save_regions", draft.id, number, file_id, draft.settings.preprocessing, found.oddest,
                found.usual);
  session.Commit();
}

std::vector<Regions> DetailStore::RegionsOf(const Draft& draft, std::size_t number) {
  const auto read = [](Row& row) { return Regions{row.Real(), row.Real()}; };
  return Snapshot(database_).All(read, "read_regions", draft.id, number);
}

std::string DetailStore::PathOf(const Draft& draft, std::int64_t file_id) {
  return Snapshot(database_).One(&Row::Text, "path_of_file", draft.dataset_id, file_id);
}

void DetailStore::MarkDefects(const Draft& draft) {
  const auto read = [](Row& row) { return std::tuple{row.Integer(), DecodeResults(row.Text()), row.Real()}; };
  Session session(database_);
  for (auto& [ordinal, results, threshold] : session.All(read, "odd_regions", draft.id)) {
    JudgeRegion(results, threshold);
    session.Run("set_results", draft.id, ordinal, EncodeResults(results));
  }
  session.Commit();
}

}  // namespace hack
