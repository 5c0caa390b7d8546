#include "server/store/store.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <thread>

#include "proto/wire/data_folder.h"
#include "server/store/database.h"
#include "server/store/log_check.h"

namespace hack {
namespace {

std::unique_ptr<Database> Open(const std::filesystem::path& file) {
  // A new database would list no pack, and the first sweep would remove them all.
  const auto holds_anything = [](const std::filesystem::path& path) {
    return exists(path) && !std::filesystem::is_empty(path);
  };
  if (!holds_anything(file) && holds_anything(file.parent_path() / "packs")) {
    throw Error(ErrorCode::kCorrupt, fmt::format("{} is missing or empty, but there are packs beside it; put "
                                                 "it back, restore a backup, or use another folder",
                                                 file.string()));
  }
  if (CheckLog(file.parent_path()).is_damaged) {
    throw Error(ErrorCode::kCorrupt,
                fmt::format("{}; restore a backup, or go on without them after `hackd verify --accept {}`",
                            kDamagedLog, file.parent_path().string()));
  }
  try {
    return std::make_unique<Database>(file);
  } catch (const SQLite::Exception& error) {
    throw Error(ErrorCode::kCorrupt, fmt::format("cannot open {}: {}", file.string(), error.what()));
  }
}

}  // namespace

// Waits a little, since the owner may be on its way out.
std::unique_ptr<File> LockDataFolder(const std::filesystem::path& folder) {
  constexpr int kAttempts = 60;
  CreatePrivateFolder(folder);
  auto lock = std::make_unique<File>(folder / "lock", O_RDWR | O_CREAT);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (lock->TryLock()) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw Error(ErrorCode::kConflict,
              fmt::format("{} is in use by another hackd ({}); stop that one, or use another folder",
                          folder.string(), lock->Read(0, 1024)));
}

Store::Store(std::unique_ptr<File> lock, const std::filesystem::path& file,
             const std::filesystem::path& packs)
    : lock_(std::move(lock)),
      database_(file.empty() ? std::make_unique<Database>(file) : Open(file)),
      upkeep_(*database_, packs),
      datasets_(*database_, upkeep_, packs),
      features_(*database_, packs),
      jobs_(*database_),
      drafts_(*database_),
      copies_(*database_),
      reviews_(*database_),
      screening_(*database_),
      details_(*database_),
      models_(*database_, upkeep_),
      imports_(*database_, upkeep_),
      aliases_(*database_),
      decisions_(*database_),
      lists_(*database_),
      pictures_(*database_),
      projects_(*database_) {}

Store::Store(const std::filesystem::path& folder)
    : Store(LockDataFolder(folder), folder / "hack.db", folder / "packs") {
  File(folder, O_RDONLY | O_DIRECTORY).Sync();
}

Store::Store() : Store(nullptr, {}, {}) {}

Store::~Store() = default;

void Store::DescribeOwner(std::string_view description) const {
  try {
    lock_->Write(0, description);
    lock_->Resize(std::ssize(description));
  } catch (const DiskFull&) {
    lock_->Resize(0);
  }
}

}  // namespace hack
