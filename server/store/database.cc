#include "server/store/database.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <mutex>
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

constexpr std::int64_t kReserveBytes = 16 << 20;
constexpr int kLogPages = 1000;  // SQLite's default, past which it moves the log into the file

// Readers that always overlap would keep the log from ever starting again, so past this they are waited for.
constexpr int kMostLogPages = 4 * kLogPages;

constexpr std::size_t kMostReaders = 64;
constexpr std::size_t kMostIdleReaders = 16;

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
    : file_(file), reserve_(file.parent_path() / "reserve"), has_reserve_(file.empty()), writer_(file) {
  const bool had_log = std::filesystem::exists(file.string() + "-wal");
  if (upgrade == Upgrade::kNo) KeepLogOnClosing(had_log);
  Configure(file, had_log);
  if (upgrade == Upgrade::kNo) return;
  if (!file.empty() && format_ < kFormat) PageSums::RemoveFrom(file.parent_path());  // another database's
  if (format_ == 0) Migrate();
  if (format_ < kFormat) MigrateUsingReserve(file);
  writer_.PrepareAll();
  if (file.empty()) return;
  KeepSums();
  try {
    if (had_log) MoveLogIntoFile();  // what a crash has left at its end could later be taken for damage
  } catch (const DiskFull&) {
    spdlog::warn("the data folder's disk is full");
  }
  sqlite3_wal_hook(writer_.sqlite().getHandle(), AfterCommit, this);
}

void Database::KeepLogOnClosing(bool keeps) {
  sqlite3_db_config(writer_.sqlite().getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, static_cast<int>(keeps),
                    nullptr);
}

void Database::KeepSums() {
  PageSums& sums = sums_.emplace(file_.parent_path());
  if (sums.empty()) {
    ReadFile([&](std::int64_t position, std::string_view part) {
      for (std::int64_t at = 0; at < std::ssize(part); at += kPageBytes)
        sums.NoteWrite(position + at, part.substr(at, kPageBytes));
    });
  }
  sums.NoteSize(static_cast<std::int64_t>(file_size(file_)));
  sums.Save();
  writer_.ReportTo(sums);
}

int Database::AfterCommit(void* database, sqlite3* connection, const char* name, int log_pages) {
  if (log_pages >= kLogPages && !static_cast<const Database*>(database)->is_being_copied_) {
    sqlite3_wal_checkpoint_v2(
        connection, name, log_pages >= kMostLogPages ? SQLITE_CHECKPOINT_RESTART : SQLITE_CHECKPOINT_PASSIVE,
        nullptr, nullptr);
  }
  return SQLITE_OK;
}

std::shared_ptr<SqlConnection> Database::BorrowReader() {
  const auto give_back = [this](SqlConnection* borrowed) {
    std::unique_ptr<SqlConnection> reader(borrowed);
    const std::scoped_lock lock(readers_mutex_);
    --borrowed_readers_;
    if (reader && idle_readers_.size() < kMostIdleReaders) idle_readers_.push_back(std::move(reader));
    reader_returned_.notify_one();
  };
  std::unique_ptr<SqlConnection> reader;
  {
    std::unique_lock lock(readers_mutex_);
    reader_returned_.wait(lock, [this] { return borrowed_readers_ < kMostReaders; });
    ++borrowed_readers_;
    if (!idle_readers_.empty()) {
      reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
  }
  absl::Cleanup cancel = [&] { give_back(nullptr); };
  if (!reader) {
    reader = std::make_unique<SqlConnection>(file_);
    if (sums_) reader->ReportTo(*sums_);
    reader->sqlite().exec("PRAGMA query_only = ON; PRAGMA cache_size = -4096");
  }
  std::move(cancel).Cancel();
  return {reader.release(), give_back};
}

void Database::Configure(const std::filesystem::path& file, bool had_log) {
  format_ = writer_.sqlite().execAndGet("PRAGMA user_version").getInt();
  if (format_ > kFormat) {
    KeepLogOnClosing(had_log);
    throw Error(ErrorCode::kConflict,
                fmt::format("{} was written by a newer hackd (format {}; this one reads up to {}); "
                            "upgrade hackd, or use another folder",
                            file.parent_path().string(), format_, kFormat));
  }
  // Only in a new file: setting these writes, and a daemon must start on a full disk.
  if (format_ == 0) writer_.sqlite().exec("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL");
  writer_.sqlite().exec(
#include "sql/settings.sql.inc"
  );
}

void Database::Migrate() {
  SQLite::Transaction transaction(writer_.sqlite());
  for (int step = format_; step < kFormat; ++step) writer_.sqlite().exec(kMigrations.at(step));
  writer_.sqlite().exec(fmt::format("PRAGMA user_version = {}", kFormat));
  transaction.commit();
  format_ = kFormat;
}

void Database::MigrateUsingReserve(const std::filesystem::path& file) {
  spdlog::info("upgrading the data folder from format {} to {}, which an older hackd cannot open", format_,
               kFormat);
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      return writer_.Translating([this] { Migrate(); });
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

bool Database::EmptyLog() {
  return !is_being_copied_ && writer_.Translating([this] {
    return writer_.sqlite().execAndGet("PRAGMA wal_checkpoint(TRUNCATE)").getInt() == 0;
  });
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
    if (DamagedPages() > 0) return false;  // they are known by their places, which this would change
    const std::string vacuum = fmt::format("PRAGMA incremental_vacuum({})", 1 + rows / 8);
    writer_.Translating([&] { writer_.sqlite().exec(vacuum); });
    return session.One(&Row::Integer, "free_pages") > 0;
  });
  MoveLogIntoFile();
  RegainReserve();
}

std::map<std::int64_t, Database::PageOwner> Database::OwnersOfDamage() {
  if (!sums_ || DamagedPages() == 0) return {};
  const auto owners = Snapshot(*this).All(
      [](Row& row) { return std::pair{row.Integer(), PageOwner{row.Text(), row.Integer() != 0}}; },
      "owners_of_pages", fmt::format("[{}]", fmt::join(sums_->Damaged(), ",")));
  return {owners.begin(), owners.end()};
}

void Database::ForgiveDamage(const std::set<std::int64_t>& pages) {
  if (sums_ && !pages.empty()) sums_->Forgive(pages);
}

void Database::MoveLogIntoFile() {
  const std::scoped_lock lock(mutex_);
  EmptyLog();
}

// It reads through SQLite's own descriptor, since closing another would drop SQLite's lock.
void Database::ReadFile(const std::function<void(std::int64_t, std::string_view)>& visit) {
  constexpr sqlite3_int64 kPartBytes = 1 << 20;
  const auto size = static_cast<sqlite3_int64>(file_size(file_));
  for (sqlite3_int64 position = 0; position < size; position += kPartBytes) {
    std::string part(std::min(kPartBytes, size - position), '\0');
    {
      const std::scoped_lock lock(mutex_);
      sqlite3_file& file = writer_.file();
      if (const int code = file.pMethods->xRead(&file, part.data(), static_cast<int>(part.size()), position))
        throw SQLite::Exception("cannot read hack.db", code);
    }
    visit(position, part);
  }
}

std::string Database::Copy(const std::function<void(std::string_view)>& sink) {
  const absl::Cleanup thaw = [this] {
    const std::scoped_lock lock(mutex_);
    is_being_copied_ = false;
  };
  {
    const std::scoped_lock lock(mutex_);
    is_being_copied_ = EmptyLog();
    if (!is_being_copied_) throw Error(ErrorCode::kConflict, "a long reading is in the way; try again");
  }
  std::string sums = sums_ ? sums_->Bytes() : "";
  ReadFile([&](std::int64_t position, std::string_view part) {
    for (std::int64_t at = 0; sums_ && at < std::ssize(part); at += kPageBytes)
      sums_->NoteRead((position + at) / kPageBytes, part.substr(at, kPageBytes));
    sink(part);
  });
  return sums;
}

}  // namespace hack
