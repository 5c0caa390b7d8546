#pragma once

#include <SQLiteCpp/Transaction.h>

#include <condition_variable>
#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "server/store/connection.h"
#include "server/store/disk_full.h"

// For store/ only: no SQL is seen outside it.

namespace hack {

// Marks an argument as bytes, not text. It borrows them.
struct Blob {
  template <std::ranges::contiguous_range Range>
  explicit Blob(const Range& range)
      : data(std::data(range)), size(std::size(range) * sizeof(*std::data(range))) {}

  const void* data;
  std::size_t size;
};

// One result row. Each call takes the next column; null reads as zero or empty.
class Row {
 public:
  explicit Row(SQLite::Statement& statement) : statement_(statement) {}

  std::int64_t Integer() { return Next().getInt64(); }
  double Real() { return Next().getDouble(); }
  std::string Text() { return Next().getString(); }
  std::optional<std::int64_t> MaybeInteger() { return SkipNull() ? std::nullopt : std::optional(Integer()); }
  std::optional<double> MaybeReal() { return SkipNull() ? std::nullopt : std::optional(Real()); }

  template <typename Element>
  std::vector<Element> Array() {
    const SQLite::Column column = Next();
    std::vector<Element> elements(column.getBytes() / sizeof(Element));
    if (!elements.empty()) std::memcpy(elements.data(), column.getBlob(), elements.size() * sizeof(Element));
    return elements;
  }

  std::array<std::uint8_t, 32> Hash();

 private:
  SQLite::Column Next() { return statement_.getColumn(column_++); }
  bool SkipNull();

  SQLite::Statement& statement_;
  int column_ = 0;
};

class Session;

// The data folder's SQLite database. It has one writer at a time, and readers that wait for nobody.
//
// Deleting writes to the log before it frees anything. So a file named `reserve` holds some room back, which
// only changes made through CommitUsingReserve() and InBatches() may use.
class Database {
 public:
  static constexpr int kFormat = 2;

  enum class Upgrade : std::uint8_t { kYes, kNo };

  // Creates the file, or brings it to kFormat in one transaction. Throws Error, having changed nothing, if it
  // has a newer format or there is no room to upgrade it. The empty path gives a database in memory.
  //
  // Without the upgrade, only the statements that suit format() can be used.
  explicit Database(const std::filesystem::path& file, Upgrade upgrade = Upgrade::kYes);

  int format() const { return format_; }

  // Commits a small change, on a full disk too. It may call `change` several times.
  void CommitUsingReserve(const std::function<void(Session&)>& change);

  // The same for a large one, in transactions that hold nobody up for long. `step` changes about that many
  // rows, and returns whether there may be more. The number falls when the last step was rolled back, and
  // only then.
  void InBatches(const std::function<bool(Session&, std::int64_t rows)>& step);

  // Shrinks the file by what deletions have freed.
  void ReleaseSpace();

  void MoveLogIntoFile();

  // Gives `sink` the file as it is now, in parts. Meanwhile other threads' changes stay in the log. One
  // thread at a time may call it. It checks each page, and returns the copy's hack.sums.
  std::string Copy(const std::function<void(std::string_view)>& sink);

  struct PageOwner {
    std::string table;
    bool is_overflow = false;  // it holds part of one long row, which stays there until it is deleted
  };

  // That were found changed on reading, and have not been forgiven.
  std::int64_t DamagedPages() const { return sums_ ? std::ssize(sums_->Damaged()) : 0; }
  // Those that are in use, by their numbers.
  std::map<std::int64_t, PageOwner> OwnersOfDamage();
  void ForgiveDamage(const std::set<std::int64_t>& pages);

 private:
  friend class Session;

  void Configure(const std::filesystem::path& file, bool had_log);
  void Migrate();
  void MigrateUsingReserve(const std::filesystem::path& file);
  void KeepLogOnClosing(bool keeps);
  void KeepSums();
  void ReadFile(const std::function<void(std::int64_t position, std::string_view part)>& visit);
  void SpendReserve();
  void RegainReserve();
  std::shared_ptr<SqlConnection> BorrowReader();

  // These need mutex_.
  static int AfterCommit(void* database, sqlite3* connection, const char* name, int log_pages);
  void HoldReserve();
  bool EmptyLog();  // returns whether it could

  const std::filesystem::path file_;
  const std::filesystem::path reserve_;
  int format_ = 0;
  std::optional<PageSums> sums_;

  std::mutex mutex_;  // guards the three below
  bool has_reserve_ = false;
  bool is_being_copied_ = false;
  SqlConnection writer_;  // closes last, and so moves the log into the file

  std::mutex readers_mutex_;  // guards the two below
  std::size_t borrowed_readers_ = 0;
  std::vector<std::unique_ptr<SqlConnection>> idle_readers_;
  std::condition_variable reader_returned_;
};

// One transaction, as the one writer. What is not committed is rolled back. A thread has one at a time, or
// one Snapshot.
class Session {
 public:
  explicit Session(Database& database) : Session(database, /*only_reads=*/false) {}

  // Returns once the changes are on disk. Throws DiskFull if they and the reserve do not both fit.
  void Commit() {
    database_.HoldReserve();
    CommitAtAnyCost();
  }

  // Returns the number of rows changed.
  std::int64_t Run(std::string_view name, const auto&... arguments) {
    return connection_.Translating([&] { return Bound(name, arguments...).statement.exec(); });
  }

  template <typename Read>
  auto All(const Read& read, std::string_view name, const auto&... arguments) {
    std::vector<std::invoke_result_t<Read, Row&>> records;
    const InUse bound = Bound(name, arguments...);
    while (connection_.Translating([&] { return bound.statement.executeStep(); })) {
      Row row(bound.statement);
      records.push_back(std::invoke(read, row));
    }
    return records;
  }

  template <typename Read>
  auto Find(const Read& read, std::string_view name, const auto&... arguments) {
    auto records = All(read, name, arguments...);
    return records.empty() ? std::nullopt : std::optional(std::move(records.front()));
  }

  // For a statement that always gives a row.
  template <typename Read>
  auto One(const Read& read, std::string_view name, const auto&... arguments) {
    return std::move(All(read, name, arguments...).at(0));
  }

 protected:
  // A database in memory has no other connection than the writer.
  Session(Database& database, bool only_reads)
      : database_(database),
        reader_(only_reads && !database.file_.empty() ? database.BorrowReader() : nullptr),
        lock_(reader_ ? std::unique_lock<std::mutex>() : std::unique_lock(database.mutex_)),
        connection_(reader_ ? *reader_ : database.writer_),
        transaction_(connection_.sqlite()) {}

 private:
  friend class Database;

  void CommitAtAnyCost() {
    connection_.Translating([this] { transaction_.commit(); });
  }

  struct InUse {
    SQLite::Statement& statement;
    ~InUse() { statement.tryReset(); }
  };

  InUse Bound(std::string_view name, const auto&... arguments) {
    SQLite::Statement& statement = *connection_.Translating([&] { return &connection_.Named(name); });
    [[maybe_unused]] int index = 0;
    (Bind(statement, ++index, arguments), ...);
    return {statement};
  }

  static void Bind(SQLite::Statement& statement, int index, std::integral auto value) {
    statement.bind(index, static_cast<std::int64_t>(value));
  }
  static void Bind(SQLite::Statement& statement, int index, double value) { statement.bind(index, value); }
  static void Bind(SQLite::Statement& statement, int index, std::string_view text) {
    statement.bind(index, std::string(text));
  }
  static void Bind(SQLite::Statement& statement, int index, Blob blob) {
    statement.bind(index, blob.size == 0 ? "" : blob.data, static_cast<int>(blob.size));
  }
  template <typename Value>
  static void Bind(SQLite::Statement& statement, int index, const std::optional<Value>& value) {
    value ? Bind(statement, index, *value) : statement.bind(index);
  }

  Database& database_;
  std::shared_ptr<SqlConnection> reader_;
  std::unique_lock<std::mutex> lock_;
  SqlConnection& connection_;
  SQLite::Transaction transaction_;
};

// A session that only reads. It sees what was committed when its first statement began.
class Snapshot : public Session {
 public:
  explicit Snapshot(Database& database) : Session(database, /*only_reads=*/true) {}
};

}  // namespace hack
