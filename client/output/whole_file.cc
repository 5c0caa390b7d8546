#include "client/output/whole_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "client/errors/failure.h"
#include "client/output/part_path.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

Failure CannotWrite(const fs::path& path, const std::string& cause) {
  return Failure(ToWire(fmt::format("cannot write to '{}': {}", path.string(), cause)));
}

// Writes to `place`, and names `path` in an error.
void Fill(const fs::path& place, const fs::path& path, const std::function<void(std::ostream&)>& fill) {
  std::ofstream file(place, std::ios::binary);
  if (file) fill(file);
  if (file) file.close();
  if (!file) throw CannotWrite(path, std::strerror(errno));
}

}  // namespace

void PrepareFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw CannotWrite(folder, error.message());
  if (access(folder.c_str(), W_OK) != 0) throw CannotWrite(folder, std::strerror(errno));
}

void WriteWholeFile(const fs::path& path, const std::function<void(std::ostream&)>& fill) {
  std::error_code error;
  // A pipe or a device, such as /dev/stdout, must not be replaced.
  if (fs::exists(path, error) && !fs::is_regular_file(fs::symlink_status(path)))
    return Fill(path, path, fill);
  if (path.has_parent_path()) PrepareFolder(path.parent_path());
  const PartPath part(path);
  Fill(part.path(), path, fill);
  fs::rename(part.path(), path);
}

}  // namespace hack
