#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string_view>

#include "server/store/page_sums.h"

struct sqlite3_file;  // NOLINT(readability-identifier-naming): SQLite's own

// For store/ only.

namespace hack {

// One SQLite connection, and the named statements of sql/. One thread at a time uses it.
class SqlConnection {
 public:
  // The empty path gives a database in memory.
  explicit SqlConnection(const std::filesystem::path& file);
  SqlConnection(const SqlConnection&) = delete;
  SqlConnection& operator=(const SqlConnection&) = delete;
  ~SqlConnection();

  SQLite::Database& sqlite() { return sqlite_; }
  sqlite3_file& file();

  SQLite::Statement& Named(std::string_view name);
  void PrepareAll();

  // From now on, `sums` hears of all that is read from the file or written to it.
  void ReportTo(PageSums& sums);

  // Turns a full disk and damage into our own errors.
  auto Translating(const auto& call) const {
    try {
      return call();
    } catch (const SQLite::Exception& error) {
      Throw(error);
    }
  }

 private:
  struct Tap;

  [[noreturn]] void Throw(const SQLite::Exception& error) const;

  std::unique_ptr<Tap> tap_;  // closing uses it
  SQLite::Database sqlite_;
  std::map<std::string_view, SQLite::Statement> statements_;
};

}  // namespace hack
