#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "server/store/database.h"
#include "server/store/file.h"

// For store/ only. A pack holds many files end to end, so that none needs a file or a sync of its own.

namespace hack {

std::filesystem::path PackPath(const std::filesystem::path& folder, std::int64_t pack_id);

// Appends to an upload's pack within one session. Finish() must come before the session commits, so that
// the database never points at bytes that are not on disk.
class PackWriter {
 public:
  struct Location {
    std::int64_t pack_id = 0;
    std::int64_t position = 0;
  };

  PackWriter(Session& session, std::filesystem::path folder, std::int64_t upload_id);

  Location Append(std::string_view bytes);
  void Finish();

 private:
  Session& session_;
  std::filesystem::path folder_;
  std::int64_t upload_id_;
  Location start_;
  std::string pending_;
};

// Unlinks every pack that the database does not list: deleted ones, and any that a crash left.
void RemoveStrayPacks(Session& session, const std::filesystem::path& folder);

}  // namespace hack
