#include "server/store/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/store/packs.h"
#include "server/store/store.h"

namespace hack {
namespace {

void Check(Session& session, int format, const std::filesystem::path& pack_folder, Verification& found) {
  found.faults = session.All(&Row::Text, "structure_faults");
  if (!found.faults.empty()) return;
  found = session.One([](Row& row) { return Verification{{}, row.Integer(), row.Integer(), row.Integer()}; },
                      "count_stored");
  found.faults = session.All(&Row::Text, "record_faults");
  if (format >= 2)
    std::ranges::copy(session.All(&Row::Text, "faults_since_format_2"), std::back_inserter(found.faults));
  for (const std::int64_t id : session.All(&Row::Integer, "list_packs")) {
    const std::unique_ptr<File> pack = OpenPack(pack_folder, id);
    const std::vector<PackedFile> files = session.All(ReadPackedFile, "files_in_pack", id);
    const auto damaged =
        std::ranges::count_if(files, [&](const PackedFile& file) { return !ReadChecked(pack.get(), file); });
    if (damaged > 0) {
      found.faults.push_back(fmt::format("packs/{} is {}: {} of its {} files cannot be read", id,
                                         pack ? "damaged" : "missing", damaged, files.size()));
    }
  }
}

}  // namespace

Verification Verify(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "hack.db";
  if (!is_regular_file(file) || std::filesystem::is_empty(file))
    throw Error(ErrorCode::kNotFound,
                fmt::format("{} is not a data folder: its hack.db is missing or empty", folder.string()));
  const std::unique_ptr<File> lock = LockDataFolder(folder);
  Verification found;
  try {
    Database database(file, Database::Upgrade::kNo);
    Session session(database);
    Check(session, database.format(), folder / "packs", found);
  } catch (const SQLite::Exception& error) {
    found.faults.push_back(fmt::format("hack.db: {}", error.what()));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    found.faults.emplace_back("hack.db is too damaged to be read");
  }
  return found;
}

}  // namespace hack
