#pragma once

#include <cstdint>
#include <filesystem>
#include <set>

// For store/ only. SQLite takes a bad frame of its log for the place where a crash cut the log short, and
// drops all that follows in silence.

namespace hack {

struct LogCheck {
  std::set<std::int64_t> pages;  // that it has a newer version of than hack.db may, from 0
  bool is_damaged = false;       // more follows a bad frame than a crash could have left there
};

inline constexpr const char* kDamagedLog = "hack.db-wal is damaged, and the latest changes with it";

// Of the folder's hack.db-wal, which nobody may have open.
LogCheck CheckLog(const std::filesystem::path& folder);

}  // namespace hack
