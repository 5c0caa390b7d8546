#include "server/store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <mutex>

namespace hack {
namespace {

// Entry N takes a database from format N to N + 1.
constexpr std::array<const char*, Database::kFormat> kMigrations{
#include "sql/schema_1.sql.inc"
};

constexpr std::array kStatementFiles{
#include "sql/datasets.sql.inc"
    ,
#include "sql/drafts.sql.inc"
    ,
#include "sql/files.sql.inc"
    ,
#include "sql/imports.sql.inc"
    ,
#include "sql/jobs.sql.inc"
    ,
#include "sql/models.sql.inc"
    ,
#include "sql/review.sql.inc"
    ,
#include "sql/thumbnails.sql.inc"
};

SQLite::Database Open(const std::filesystem::path& file) {
  static std::once_flag configured;
  std::call_once(configured, [] {
    // Once one statement's undo log has outgrown memory, the rest of its transaction writes theirs to a file.
    // An insert that splits a page is past the default, and the writes then take a third of an upload's time.
    // It must stay under 128 KiB: SQLite spills it in one write, and reports a longer one as a full disk.
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 127 << 10);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // a lock on every allocation
  });
  return {file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX};
}

}  // namespace

std::array<std::uint8_t, 32> Row::Hash() {
  const std::vector<std::uint8_t> bytes = Array<std::uint8_t>();
  std::array<std::uint8_t, 32> hash{};
  if (bytes.size() != hash.size()) throw Error(ErrorKind::kCorrupt, "the store holds a damaged hash");
  std::ranges::copy(bytes, hash.begin());
  return hash;
}

bool Row::SkipNull() {
  const bool is_null = statement_.isColumnNull(column_);
  if (is_null) ++column_;
  return is_null;
}

Database::Database(const std::filesystem::path& file) : connection_(Open(file)) {
  const bool had_log = std::filesystem::exists(file.string() + "-wal");
  // Exclusive locking lets the write-ahead log do without shared memory, which NFS lacks.
  connection_.exec("PRAGMA locking_mode = EXCLUSIVE");
  Migrate(file, had_log);
  for (const char* statements : kStatementFiles) Prepare(statements);
}

void Database::Migrate(const std::filesystem::path& file, bool had_log) {
  const int format = connection_.execAndGet("PRAGMA user_version").getInt();
  if (format > kFormat) {
    sqlite3_db_config(connection_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, static_cast<int>(had_log),
                      nullptr);
    throw Error(ErrorKind::kConflict,
                fmt::format("{} was written by a newer hackd (format {}; this one reads up to {}); "
                            "upgrade hackd, or use another folder",
                            file.parent_path().string(), format, kFormat));
  }
  connection_.exec(
#include "sql/settings.sql.inc"
  );
  for (int step = format; step < kFormat; ++step) {
    SQLite::Transaction transaction(connection_);
    connection_.exec(kMigrations.at(step));
    connection_.exec(fmt::format("PRAGMA user_version = {}", step + 1));
    transaction.commit();
  }
}

// Each statement follows a line "-- name: NAME".
void Database::Prepare(std::string_view statements) {
  constexpr std::string_view kHeading = "-- name: ";
  for (std::size_t at = statements.find(kHeading); at != std::string_view::npos;) {
    const std::size_t name = at + kHeading.size();
    const std::size_t body = statements.find('\n', name);
    at = statements.find(kHeading, body);
    statements_.try_emplace(std::string(statements.substr(name, body - name)), connection_,
                            std::string(statements.substr(body, at - body)));
  }
}

void Database::ReleaseSpace() {
  const std::scoped_lock lock(mutex_);
  connection_.exec("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)");
}

SQLite::Statement& Session::Named(std::string_view name) {
  const auto found = database_.statements_.find(name);
  if (found == database_.statements_.end())
    throw std::logic_error(fmt::format("no statement is named {}", name));
  return found->second;
}

}  // namespace hack
