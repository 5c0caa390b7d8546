#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>

#include <cstring>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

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

// The data folder's one SQLite connection, with the named statements of sql/ prepared.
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

  // Gives `sink` the file as it is now, in parts. Meanwhile other threads' changes stay in the log. One
  // thread at a time may call it.
  void Copy(const std::function<void(std::string_view)>& sink);

 private:
  friend class Session;

  void Configure(const std::filesystem::path& file, bool had_log);
  void Migrate();
  void MigrateUsingReserve(const std::filesystem::path& file);
  void Learn(std::string_view statements);
  void SpendReserve();
  void RegainReserve();

  // These need mutex_.
  SQLite::Statement& Named(std::string_view name);
  void HoldReserve();
  void EmptyLog();
  [[noreturn]] void Throw(const SQLite::Exception& error) const;
  auto Translating(const auto& call) const {
    try {
      return call();
    } catch (const SQLite::Exception& error) {
      Throw(error);
    }
  }

  std::filesystem::path reserve_;
  int format_ = 0;
  std::map<std::string_view, std::string_view> texts_;  // of the statements, by name
  std::mutex mutex_;                                    // guards all below
  bool has_reserve_ = false;
  bool is_being_copied_ = false;
  SQLite::Database connection_;
  std::map<std::string_view, SQLite::Statement> statements_;
};

// One transaction, with the database to itself. What is not committed is rolled back.
class Session {
 public:
  explicit Session(Database& database)
      : lock_(database.mutex_), database_(database), transaction_(database.connection_) {}

  // Returns once the changes are on disk. Throws DiskFull if they and the reserve do not both fit.
  void Commit() {
    database_.HoldReserve();
    CommitAtAnyCost();
  }

  // Returns the number of rows changed.
  std::int64_t Run(std::string_view name, const auto&... arguments) {
    return database_.Translating([&] { return Bound(name, arguments...).statement.exec(); });
  }

  template <typename Read>
  auto All(const Read& read, std::string_view name, const auto&... arguments) {
    std::vector<std::invoke_result_t<Read, Row&>> records;
    const InUse bound = Bound(name, arguments...);
    while (database_.Translating([&] { return bound.statement.executeStep(); })) {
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

 private:
  friend class Database;

  void CommitAtAnyCost() {
    database_.Translating([this] { transaction_.commit(); });
  }

  struct InUse {
    SQLite::Statement& statement;
    ~InUse() { statement.tryReset(); }
  };

  InUse Bound(std::string_view name, const auto&... arguments) {
    SQLite::Statement& statement = database_.Named(name);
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

  std::scoped_lock<std::mutex> lock_;
  Database& database_;
  SQLite::Transaction transaction_;
};

}  // namespace hack
