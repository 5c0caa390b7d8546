#include "server/store/database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/crc/crc32c.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <nlohmann/json.hpp>
#include <span>
#include <thread>

#include "server/store/file.h"

namespace hack {
namespace {

// Entry N takes a database from format N to N + 1.
constexpr std::array<const char*, Database::kFormat> kMigrations{
#include "sql/schema_1.sql.inc"
    ,
#include "sql/schema_2.sql.inc"
};

constexpr std::array kStatementFiles{
#include "sql/aliases.sql.inc"
    ,
#include "sql/copies.sql.inc"
    ,
#include "sql/decided_datasets.sql.inc"
    ,
#include "sql/decisions.sql.inc"
    ,
#include "sql/lists.sql.inc"
    ,
#include "sql/pictures.sql.inc"
    ,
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
#include "sql/kept.sql.inc"
    ,
#include "sql/models.sql.inc"
    ,
#include "sql/review.sql.inc"
    ,
#include "sql/screening.sql.inc"
    ,
#include "sql/sweep.sql.inc"
    ,
#include "sql/thumbnails.sql.inc"
    ,
#include "sql/verify.sql.inc"
};

constexpr std::int64_t kReserveBytes = 16 << 20;
constexpr int kLogPages = 1000;  // SQLite's default, past which it moves the log into the file

// checksum(...) in SQL: the CRC-32C of some blobs, end to end. It is part of the format.
void Checksum(sqlite3_context* context, int count, sqlite3_value** values) {
  absl::crc32c_t sum{0};
  for (sqlite3_value* const value : std::span(values, count)) {
    const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
    sum = absl::ExtendCrc32c(sum, {bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))});
  }
  sqlite3_result_int64(context, static_cast<std::uint32_t>(sum));
}

// exact_text(REAL) in SQL: a JSON number that reads back as the very same one, or null for null.
void ExactText(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  if (sqlite3_value_type(*values) == SQLITE_NULL) return;
  sqlite3_result_text(context, nlohmann::json(sqlite3_value_double(*values)).dump().c_str(), -1,
                      SQLITE_TRANSIENT);
}

SQLite::Database Connect(const std::filesystem::path& file) {
  static std::once_flag configured;
  std::call_once(configured, [] {
    // Once one statement's undo log has outgrown memory, the rest of its transaction writes theirs to a file.
    // An insert that splits a page is past the default, and the writes then take a third of an upload's time.
    // It must stay under 128 KiB: SQLite spills it in one write, and reports a longer one as a full disk.
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 127 << 10);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // a lock on every allocation
  });
  return {file.empty() ? ":memory:" : file.string(),
          SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX};
}

}  // namespace

std::array<std::uint8_t, 32> Row::Hash() {
  const std::vector<std::uint8_t> bytes = Array<std::uint8_t>();
  std::array<std::uint8_t, 32> hash{};
  if (bytes.size() != hash.size()) throw Error(ErrorCode::kCorrupt, "the store holds a damaged hash");
  std::ranges::copy(bytes, hash.begin());
  return hash;
}

bool Row::SkipNull() {
  const bool is_null = statement_.isColumnNull(column_);
  if (is_null) ++column_;
  return is_null;
}

Database::Database(const std::filesystem::path& file, Upgrade upgrade)
    : reserve_(file.parent_path() / "reserve"), has_reserve_(file.empty()), connection_(Connect(file)) {
  connection_.createFunction("checksum", -1, /*abDeterministic=*/true, nullptr, Checksum);
  connection_.createFunction("exact_text", 1, /*abDeterministic=*/true, nullptr, ExactText);
  const bool had_log = std::filesystem::exists(file.string() + "-wal");
  // Exclusive locking lets the write-ahead log do without shared memory, which NFS lacks.
  connection_.exec("PRAGMA locking_mode = EXCLUSIVE");
  Configure(file, had_log);
  for (const char* statements : kStatementFiles) Learn(statements);
  if (upgrade == Upgrade::kNo) return;
  if (format_ == 0) Migrate();
  if (format_ < kFormat) MigrateUsingReserve(file);
  for (const auto& [name, text] : texts_) Named(name);
}

void Database::Configure(const std::filesystem::path& file, bool had_log) {
  format_ = connection_.execAndGet("PRAGMA user_version").getInt();
  if (format_ > kFormat) {
    sqlite3_db_config(connection_.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, static_cast<int>(had_log),
                      nullptr);
    throw Error(ErrorCode::kConflict,
                fmt::format("{} was written by a newer hackd (format {}; this one reads up to {}); "
                            "upgrade hackd, or use another folder",
                            file.parent_path().string(), format_, kFormat));
  }
  // Only in a new file: setting these writes, and a daemon must start on a full disk.
  if (format_ == 0) connection_.exec("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL");
  connection_.exec(
#include "sql/settings.sql.inc"
  );
}

void Database::Migrate() {
  SQLite::Transaction transaction(connection_);
  for (int step = format_; step < kFormat; ++step) connection_.exec(kMigrations.at(step));
  connection_.exec(fmt::format("PRAGMA user_version = {}", kFormat));
  transaction.commit();
  format_ = kFormat;
}

void Database::MigrateUsingReserve(const std::filesystem::path& file) {
  spdlog::info("upgrading the data folder from format {} to {}, which an older hackd cannot open", format_,
               kFormat);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      return Translating([this] { Migrate(); });
    } catch (const DiskFull&) {
      SpendReserve();  // also gives back the room that the attempt took in the log
    }
  }
  RegainReserve();
  throw Error(
      ErrorCode::kExhausted,
      fmt::format("cannot upgrade {} from format {} to {}: the disk is full, and nothing was changed. Make "
                  "room, or delete some models with the older hackd, and start again",
                  file.parent_path().string(), format_, kFormat));
}

// Each statement follows a line "-- name: NAME".
void Database::Learn(std::string_view statements) {
  constexpr std::string_view kHeading = "-- name: ";
  for (std::size_t at = statements.find(kHeading); at != std::string_view::npos;) {
    const std::size_t name = at + kHeading.size();
    const std::size_t body = statements.find('\n', name);
    at = statements.find(kHeading, body);
    texts_[statements.substr(name, body - name)] = statements.substr(body, at - body);
  }
}

SQLite::Statement& Database::Named(std::string_view name) {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  const auto text = texts_.find(name);
  if (text == texts_.end()) throw std::logic_error(fmt::format("no statement is named {}", name));
  return statements_.try_emplace(text->first, connection_, std::string(text->second)).first->second;
}

void Database::Throw(const SQLite::Exception& error) const {
  const int cause = error.getErrorCode() == SQLITE_IOERR ? sqlite3_system_errno(connection_.getHandle()) : 0;
  if (error.getErrorCode() == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) throw DiskFull();
  if (error.getErrorCode() == SQLITE_CORRUPT)
    throw Error(ErrorCode::kCorrupt, "the daemon's hack.db is damaged; restore a backup");
  throw error;
}

void Database::HoldReserve() {
  if (has_reserve_) return;
  const File reserve(reserve_, O_WRONLY | O_CREAT);
  reserve.Allocate(kReserveBytes);
  has_reserve_ = true;
}

// As much of it as fits, before another writer on the disk takes the room.
void Database::RegainReserve() {
  constexpr std::int64_t kStepBytes = 256 << 10;
  const std::scoped_lock lock(mutex_);
  if (has_reserve_) return;
  try {
    const File reserve(reserve_, O_WRONLY | O_CREAT);
    for (std::int64_t size = kStepBytes; size <= kReserveBytes; size += kStepBytes) reserve.Allocate(size);
    has_reserve_ = true;
  } catch (const DiskFull&) {
    return;
  }
}

void Database::EmptyLog() {
  if (!is_being_copied_) Translating([this] { connection_.exec("PRAGMA wal_checkpoint(TRUNCATE)"); });
}

void Database::SpendReserve() {
  const std::scoped_lock lock(mutex_);
  has_reserve_ = false;
  std::filesystem::remove(reserve_);
  try {
    EmptyLog();
  } catch (const DiskFull&) {
    return;  // the log keeps what the file has no room for
  }
}

void Database::CommitUsingReserve(const std::function<void(Session&)>& change) {
  InBatches([&](Session& session, std::int64_t /*rows*/) {
    change(session);
    return false;
  });
}

void Database::InBatches(const std::function<bool(Session&, std::int64_t)>& step) {
  std::int64_t rows = 8192;
  for (bool more = true; more;) {
    try {
      Session session(*this);
      const bool has_more = step(session, rows);
      session.CommitAtAnyCost();
      more = has_more;
    } catch (const DiskFull&) {
      rows /= 4;
      if (rows == 0) throw;
      SpendReserve();
    }
    if (more) std::this_thread::sleep_for(std::chrono::milliseconds(1));  // a mutex does not take turns
  }
  RegainReserve();
}

void Database::ReleaseSpace() {
  InBatches([this](Session& session, std::int64_t rows) {
    const std::string vacuum = fmt::format("PRAGMA incremental_vacuum({})", 1 + rows / 8);
    Translating([&] { connection_.exec(vacuum); });
    return session.One(&Row::Integer, "free_pages") > 0;
  });
  {
    const std::scoped_lock lock(mutex_);
    EmptyLog();
  }
  RegainReserve();
}

// It reads through SQLite's own descriptor, since closing another would drop SQLite's lock.
void Database::Copy(const std::function<void(std::string_view)>& sink) {
  constexpr sqlite3_int64 kPartBytes = 1 << 20;
  const absl::Cleanup thaw = [this] {
    const std::scoped_lock lock(mutex_);
    is_being_copied_ = false;
    sqlite3_wal_autocheckpoint(connection_.getHandle(), kLogPages);
  };
  std::unique_lock lock(mutex_);
  EmptyLog();
  is_being_copied_ = true;
  sqlite3_wal_autocheckpoint(connection_.getHandle(), 0);
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection_.getHandle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  const auto check = [](int code) {
    if (code != SQLITE_OK) throw SQLite::Exception("cannot read hack.db", code);
  };
  sqlite3_int64 size = 0;
  check(file->pMethods->xFileSize(file, &size));
  for (sqlite3_int64 position = 0; position < size; position += kPartBytes) {
    std::string part(std::min(kPartBytes, size - position), '\0');
    check(file->pMethods->xRead(file, part.data(), static_cast<int>(part.size()), position));
    lock.unlock();
    sink(part);
    lock.lock();
  }
}

}  // namespace hack
