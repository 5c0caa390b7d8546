#include "server/store/connection.h"

#include <absl/crc/crc32c.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <array>
#include <mutex>
#include <nlohmann/json.hpp>
#include <span>

#include "server/store/disk_full.h"

namespace hack {
namespace {

constexpr std::array kStatementFiles{
#include "sql/aliases.sql.inc"
    ,
#include "sql/copies.sql.inc"
    ,
#include "sql/decided_datasets.sql.inc"
    ,
#include "sql/decisions.sql.inc"
    ,
#include "sql/details.sql.inc"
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

// The writer waits only for readers, to empty the log.
constexpr int kBusyMilliseconds = 60'000;

// Each statement follows a line "-- name: NAME".
const std::map<std::string_view, std::string_view>& StatementTexts() {
  static const auto texts = [] {
    constexpr std::string_view kHeading = "-- name: ";
    std::map<std::string_view, std::string_view> found;
    for (const std::string_view statements : kStatementFiles) {
      for (std::size_t at = statements.find(kHeading); at != std::string_view::npos;) {
        const std::size_t name = at + kHeading.size();
        const std::size_t body = statements.find('\n', name);
        at = statements.find(kHeading, body);
        found[statements.substr(name, body - name)] = statements.substr(body, at - body);
      }
    }
    return found;
  }();
  return texts;
}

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
  // With "unix-excl" the log's index is on the heap, and not in shared memory, which NFS lacks.
  return {file.empty() ? ":memory:" : file.string(),
          SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX, kBusyMilliseconds,
          "unix-excl"};
}

}  // namespace

// It takes the place of the file's methods.
struct SqlConnection::Tap : sqlite3_io_methods {
  Tap(const sqlite3_io_methods& methods, PageSums& listener)
      : sqlite3_io_methods(methods), real(methods), sums(listener) {
    xRead = Read;
    xWrite = Write;
    xTruncate = Truncate;
    xSync = Sync;
  }

  static int Then(sqlite3_file* file, int code, const auto& note) {
    try {
      if (code == SQLITE_OK) note(Of(file).sums);
      return code;
    } catch (const std::exception&) {
      return SQLITE_IOERR;
    }
  }
  static const Tap& Of(const sqlite3_file* file) { return *static_cast<const Tap*>(file->pMethods); }

  // The first page is read before the log is, so the file's may be out of date.
  static int Read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 position) {
    return Then(file, Of(file).real.xRead(file, bytes, size, position), [&](PageSums& sums) {
      if (size == kPageBytes && position > 0)
        sums.NoteRead(position / kPageBytes, {static_cast<const char*>(bytes), kPageBytes});
    });
  }
  static int Write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 position) {
    return Then(file, Of(file).real.xWrite(file, bytes, size, position), [&](PageSums& sums) {
      sums.NoteWrite(position, {static_cast<const char*>(bytes), static_cast<std::size_t>(size)});
    });
  }
  static int Truncate(sqlite3_file* file, sqlite3_int64 size) {
    return Then(file, Of(file).real.xTruncate(file, size), [&](PageSums& sums) { sums.NoteSize(size); });
  }
  static int Sync(sqlite3_file* file, int flags) {
    return Then(file, Of(file).real.xSync(file, flags), [](PageSums& sums) { sums.Save(); });
  }

  const sqlite3_io_methods& real;
  PageSums& sums;
};

SqlConnection::SqlConnection(const std::filesystem::path& file) : sqlite_(Connect(file)) {
  sqlite_.createFunction("checksum", -1, /*abDeterministic=*/true, nullptr, Checksum);
  sqlite_.createFunction("exact_text", 1, /*abDeterministic=*/true, nullptr, ExactText);
}

SqlConnection::~SqlConnection() = default;

sqlite3_file& SqlConnection::file() {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(sqlite_.getHandle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  return *file;
}

SQLite::Statement& SqlConnection::Named(std::string_view name) {
  if (const auto found = statements_.find(name); found != statements_.end()) return found->second;
  const auto text = StatementTexts().find(name);
  if (text == StatementTexts().end()) throw std::logic_error(fmt::format("no statement is named {}", name));
  return statements_.try_emplace(text->first, sqlite_, std::string(text->second)).first->second;
}

void SqlConnection::PrepareAll() {
  for (const auto& [name, text] : StatementTexts()) Named(name);
}

void SqlConnection::ReportTo(PageSums& sums) {
  tap_ = std::make_unique<Tap>(*file().pMethods, sums);
  file().pMethods = tap_.get();
}

void SqlConnection::Throw(const SQLite::Exception& error) const {
  const int cause = error.getErrorCode() == SQLITE_IOERR ? sqlite3_system_errno(sqlite_.getHandle()) : 0;
  if (error.getErrorCode() == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) throw DiskFull();
  if (error.getErrorCode() == SQLITE_CORRUPT)
    throw Error(ErrorCode::kCorrupt, "the daemon's hack.db is damaged; restore a backup");
  throw error;
}

}  // namespace hack
