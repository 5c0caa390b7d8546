#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "proto/wire/digest.h"
#include "server/store/database.h"
#include "server/store/file.h"

// For store/ only. A pack holds many files end to end, so that none needs a file or a sync of its own.

namespace hack {

std::filesystem::path PackPath(const std::filesystem::path& folder, std::int64_t pack_id);

struct PackedFile {
  std::int64_t id = 0;
  std::int64_t pack_id = 0;
  std::int64_t position = 0;
  std::int64_t size = 0;
  Digest hash{};
};

PackedFile ReadPackedFile(Row& row);

// Returns null if the pack is missing.
std::unique_ptr<File> OpenPack(const std::filesystem::path& folder, std::int64_t pack_id);

// Returns nothing unless the pack holds the bytes that have the file's hash.
std::optional<std::string> ReadChecked(const File* pack, const PackedFile& file);

// Takes those of the files whose bytes are damaged out of their packs, so that they can be stored again, and
// returns whether there may have been any. One that a sweep has moved meanwhile is left alone.
bool ForgetDamaged(Database& database, const std::filesystem::path& folder, std::vector<PackedFile> files);

// In words. Empty if all of the pack's files can be read.
std::string FaultOfPack(const std::filesystem::path& folder, std::int64_t pack_id,
                        std::span<const PackedFile> files);

// Appends to an upload's pack, or with no upload to a new one, within one session. Finish() must come before
// the session commits, so that the database never points at bytes that are not on disk.
class PackWriter {
 public:
  struct Location {
    std::int64_t pack_id = 0;
    std::int64_t position = 0;
  };

  PackWriter(Session& session, std::filesystem::path folder, std::string project,
             std::optional<std::int64_t> upload_id);

  Location Append(std::string_view bytes);
  void Finish();
  std::int64_t pending_bytes() const { return std::ssize(pending_); }

 private:
  Session& session_;
  std::filesystem::path folder_;
  std::string project_;
  std::optional<std::int64_t> upload_id_;
  Location start_;
  std::string pending_;
};

// Unlinks every pack that the database neither lists nor has a file in: deleted ones, and any that a crash
// left.
void RemoveStrayPacks(Session& session, const std::filesystem::path& folder);

}  // namespace hack
