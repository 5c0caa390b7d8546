#include "server/store/page_sums.h"

#include <absl/crc/crc32c.h>
#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "server/store/disk_full.h"
#include "server/store/file.h"

namespace hack {
namespace {

constexpr const char* kDamageFile = "hack.damage";
constexpr std::size_t kSumsInABlock = 1024;
constexpr std::size_t kSumBytes = sizeof(std::uint32_t);

std::uint32_t SumOfPage(std::string_view bytes) {
  return static_cast<std::uint32_t>(absl::ComputeCrc32c(bytes));
}

}  // namespace

PageSums::PageSums(const std::filesystem::path& folder) : folder_(folder) {
  std::ifstream listed(folder / kDamageFile);
  for (std::int64_t number = 0; listed >> number;) damaged_.insert(number - 1);
  const std::filesystem::path path = PathIn(folder);
  if (!exists(path)) return;
  const std::string bytes = ReadWhole(path);
  sums_.resize(bytes.size() / kSumBytes);
  if (!sums_.empty()) std::memcpy(sums_.data(), bytes.data(), sums_.size() * kSumBytes);
}

void PageSums::RemoveFrom(const std::filesystem::path& folder) {
  remove(PathIn(folder));
  remove(folder / kDamageFile);
}

bool PageSums::empty() const {
  const std::scoped_lock lock(mutex_);
  return sums_.empty();
}

bool PageSums::Matches(std::int64_t page, std::string_view bytes) const {
  const std::uint32_t sum = SumOfPage(bytes);
  const std::scoped_lock lock(mutex_);
  return page >= std::ssize(sums_) || sums_[page] == 0 || sums_[page] == sum;
}

std::string PageSums::Bytes() const {
  const std::scoped_lock lock(mutex_);
  return {reinterpret_cast<const char*>(sums_.data()), sums_.size() * kSumBytes};
}

void PageSums::NoteRead(std::int64_t page, std::string_view bytes) {
  if (Matches(page, bytes)) return;
  const std::scoped_lock lock(mutex_);
  if (!damaged_.insert(page).second) return;
  SaveDamaged();
  spdlog::error(
      "page {} of hack.db has changed since it was written, so answers may be wrong; stop the daemon "
      "and run `hackd verify`",
      page + 1);
}

std::set<std::int64_t> PageSums::Damaged() const {
  const std::scoped_lock lock(mutex_);
  return damaged_;
}

void PageSums::Forgive(const std::set<std::int64_t>& pages) {
  const std::scoped_lock lock(mutex_);
  for (const std::int64_t page : pages) damaged_.erase(page);
  SaveDamaged();
}

// By SQLite's numbers. A full disk must not make the reading fail.
void PageSums::SaveDamaged() const {
  if (damaged_.empty()) return static_cast<void>(std::filesystem::remove(folder_ / kDamageFile));
  std::ofstream listed(folder_ / kDamageFile);
  for (const std::int64_t page : damaged_) listed << page + 1 << '\n';
}

void PageSums::NoteWrite(std::int64_t position, std::string_view bytes) {
  const bool is_page = position % kPageBytes == 0 && std::ssize(bytes) == kPageBytes;
  const std::uint32_t sum = is_page ? SumOfPage(bytes) : 0;
  const std::scoped_lock lock(mutex_);
  for (std::int64_t page = position / kPageBytes; page * kPageBytes < position + std::ssize(bytes); ++page) {
    if (page >= std::ssize(sums_)) sums_.resize(page + 1);
    sums_[page] = sum;
    unsaved_.insert(page / kSumsInABlock);
  }
}

void PageSums::NoteSize(std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t pages = bytes / kPageBytes;
  if (pages >= std::ssize(sums_)) return;
  sums_.resize(pages);
  unsaved_.insert(pages / kSumsInABlock);
}

// Only the writer changes the sums or saves them, so readers need not wait for the disk.
void PageSums::Save() {
  if (unsaved_.empty()) return;
  const std::string_view bytes(reinterpret_cast<const char*>(sums_.data()), sums_.size() * kSumBytes);
  constexpr std::size_t kBlockBytes = kSumsInABlock * kSumBytes;
  try {
    const File file(PathIn(folder_), O_WRONLY | O_CREAT);
    for (const std::size_t block : unsaved_) {
      const std::size_t position = std::min(block * kBlockBytes, bytes.size());
      file.Write(static_cast<std::int64_t>(position), bytes.substr(position, kBlockBytes));
    }
    file.Resize(std::ssize(bytes));
    file.Sync();
    unsaved_.clear();
  } catch (const DiskFull&) {
    std::filesystem::remove(PathIn(folder_));
    File(folder_, O_RDONLY | O_DIRECTORY).Sync();
    for (std::size_t block = 0; block * kSumsInABlock < sums_.size(); ++block) unsaved_.insert(block);
  }
}

}  // namespace hack
