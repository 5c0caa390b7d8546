#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// For store/ only.

namespace hack {

inline constexpr std::int64_t kPageBytes = 8192;

// hack.sums, which holds a CRC-32C for each page of hack.db, since SQLite checks no value that it stores.
//
// Pages reach hack.db only from the log, and stay in the log until hack.db has been synced. The sums are
// saved just before that. So after a crash they are right for every page that the log does not hold. Pages
// count from 0 here.
//
// A page that is written again gets a new sum for whatever it holds. So those that were found changed on
// reading are listed in hack.damage, until they are forgiven. Thread-safe.
class PageSums {
 public:
  // Reads the folder's sums, if it has any.
  explicit PageSums(const std::filesystem::path& folder);

  static void RemoveFrom(const std::filesystem::path& folder);
  static std::filesystem::path PathIn(const std::filesystem::path& folder) { return folder / "hack.sums"; }

  bool empty() const;
  // True also for a page that has no sum.
  bool Matches(std::int64_t page, std::string_view bytes) const;
  std::string Bytes() const;  // as in the file

  // Logs and lists a page that does not match, once.
  void NoteRead(std::int64_t page, std::string_view bytes);
  std::set<std::int64_t> Damaged() const;
  void Forgive(const std::set<std::int64_t>& pages);

  void NoteWrite(std::int64_t position, std::string_view bytes);
  void NoteSize(std::int64_t bytes);
  // If the disk has no room for them it removes the file, and the next call tries again.
  void Save();

 private:
  void SaveDamaged() const;  // needs mutex_

  const std::filesystem::path folder_;
  mutable std::mutex mutex_;         // guards all below
  std::vector<std::uint32_t> sums_;  // 0 for none
  std::set<std::size_t> unsaved_;    // blocks of them
  std::set<std::int64_t> damaged_;
};

}  // namespace hack
