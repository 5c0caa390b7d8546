#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace hack {

class Database;

// Takes the next part of the file with this path in a data folder.
using BackupSink = std::function<void(const std::string& path, std::string_view part)>;

// Gives space back, and copies the store. The two never overlap, since a copy needs its packs to stay.
// Thread-safe.
class Upkeep {
 public:
  Upkeep(Database& database, std::filesystem::path pack_folder);

  // Removes deleted models, deleted data sets that no job needs, abandoned uploads, and what only they had.
  // It works on a full disk. During a backup it returns at once, and the backup sweeps when it ends.
  void Sweep();

  // Copies the store as it is now, while other calls go on. Throws Error if another backup is running, and
  // also, once it has copied all that there is, if any of that is damaged.
  void Backup(const BackupSink& sink, bool with_sums = true);

  // Of the database, that were found changed. While there are any, a sweep removes no data set.
  std::int64_t DamagedPages() const;

 private:
  void Purge();
  void PurgeOrphans(std::string_view table);
  void Repack();
  void Copy(const BackupSink& sink, bool with_sums);

  Database& database_;
  std::filesystem::path pack_folder_;
  std::mutex mutex_;  // held by a sweep, and to start a backup; taken before the database's
  std::atomic<bool> is_backing_up_ = false;
};

}  // namespace hack
