#include "server/store/verify.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>

#include "server/store/columns.h"
#include "server/store/log_check.h"
#include "server/store/packs.h"
#include "server/store/store.h"

namespace hack {
namespace {

std::unique_ptr<File> LockExisting(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / "hack.db";
  if (is_regular_file(file) && !std::filesystem::is_empty(file)) return LockDataFolder(folder);
  throw Error(ErrorCode::kNotFound,
              fmt::format("{} is not a data folder: its hack.db is missing or empty", folder.string()));
}

// Before SQLite opens the file. Pages count from 0.
void ForEachPageOf(const std::filesystem::path& folder, const auto& visit) {
  std::ifstream file(folder / "hack.db", std::ios::binary);
  std::string bytes(kPageBytes, '\0');
  for (std::int64_t page = 0; file.read(bytes.data(), kPageBytes); ++page) visit(page, bytes);
}

std::set<std::int64_t> ChangedPages(const std::filesystem::path& folder, const LogCheck& log) {
  const PageSums sums(folder);
  std::set<std::int64_t> changed = sums.Damaged();
  ForEachPageOf(folder, [&](std::int64_t page, std::string_view bytes) {
    if (!log.pages.contains(page) && !sums.Matches(page, bytes)) changed.insert(page);
  });
  return changed;
}

std::set<std::string> TablesOf(Session& session, const std::set<std::int64_t>& pages) {
  const auto owners = session.All([](Row& row) { return std::pair{row.Integer(), row.Text()}.second; },
                                  "owners_of_pages", fmt::format("[{}]", fmt::join(pages, ",")));
  return {owners.begin(), owners.end()};
}

void CheckRecords(Session& session, int format, const std::filesystem::path& pack_folder,
                  Verification& found) {
  const auto add = [&](const std::string& fault) {
    if (!fault.empty() && std::ranges::count(found.faults, fault) == 0) found.faults.push_back(fault);
  };
  const auto add_all = [&](const char* statement) {
    std::ranges::for_each(session.All(&Row::Text, statement), add);
  };
  const auto add_unreadable = [&](const char* statement, const auto& parse) {
    const auto read = [&](Row& row) {
      const std::string fault = row.Text();
      return CanRead([&] { parse(row); }) ? "" : fault;
    };
    std::ranges::for_each(session.All(read, statement), add);
  };
  const std::size_t earlier = found.faults.size();
  add_all("structure_faults");
  if (found.faults.size() > earlier) return;
  std::tie(found.datasets, found.models, found.files) = session.One(
      [](Row& row) { return std::tuple{row.Integer(), row.Integer(), row.Integer()}; }, "count_stored");
  add_all("dataset_faults");
  add_all("record_faults");
  add_unreadable("stored_settings", ReadModelSettings);
  add_unreadable("stored_options", ReadJobOptions);
  if (format >= 2) add_all("faults_since_format_2");
  for (const std::int64_t id : session.All(&Row::Integer, "list_packs")) {
    const std::string fault = FaultOfPack(pack_folder, id, session.All(ReadPackedFile, "files_in_pack", id));
    if (fault.empty()) continue;
    const std::vector<std::string> users = session.All(&Row::Text, "datasets_in_pack", id);
    add(fmt::format("{}{}{}", fault, users.empty() ? "" : "; it serves ", fmt::join(users, ", ")));
  }
}

}  // namespace

Verification Verify(const std::filesystem::path& folder) {
  const std::unique_ptr<File> lock = LockExisting(folder);
  Verification found;
  const LogCheck log = CheckLog(folder);
  if (log.is_damaged) found.faults.emplace_back(kDamagedLog);
  const std::set<std::int64_t> changed = ChangedPages(folder, log);
  if (!changed.empty())
    found.faults.push_back(
        fmt::format("{} of hack.db's pages have changed since hackd wrote them", changed.size()));
  found.can_be_accepted = !found.faults.empty();
  try {
    Database database(folder / "hack.db", Database::Upgrade::kNo);
    Session session(database);
    if (!changed.empty()) {
      const std::set<std::string> tables = TablesOf(session, changed);
      if (!tables.empty()) found.faults.back() += fmt::format(", in the tables {}", fmt::join(tables, ", "));
      std::ranges::copy(
          session.All(&Row::Text, "models_on_pages", fmt::format("[{}]", fmt::join(changed, ","))),
          std::back_inserter(found.faults));
    }
    CheckRecords(session, database.format(), folder / "packs", found);
  } catch (const SQLite::Exception& error) {
    found.faults.push_back(fmt::format("hack.db: {}", error.what()));
    found.can_be_accepted = log.is_damaged;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt && changed.empty()) throw;
    found.faults.emplace_back("hack.db is too damaged to be read");
    found.can_be_accepted = log.is_damaged;
  }
  return found;
}

void AcceptAsItIs(const std::filesystem::path& folder) {
  const std::unique_ptr<File> lock = LockExisting(folder);
  const LogCheck log = CheckLog(folder);
  if (log.is_damaged)
    spdlog::warn(
        "dropping the changes that follow the damage in hack.db-wal; check that your latest work is there");
  if (const std::size_t count = ChangedPages(folder, log).size(); count > 0)
    spdlog::warn("taking {} changed pages of hack.db as they are", count);
  {
    Database database(folder / "hack.db", Database::Upgrade::kNo);
    database.MoveLogIntoFile();
    PageSums::RemoveFrom(folder);
    if (database.format() < Database::kFormat) return;
  }
  PageSums sums(folder);
  ForEachPageOf(folder,
                [&](std::int64_t page, std::string_view bytes) { sums.NoteWrite(page * kPageBytes, bytes); });
  sums.Save();
}

}  // namespace hack
