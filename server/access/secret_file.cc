#include "server/access/secret_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/file.h"

namespace hack {

namespace fs = std::filesystem;

std::string ReadSecret(const fs::path& file) {
  const File opened(file, O_RDONLY);
  return opened.Read(0, static_cast<std::int64_t>(file_size(file)));
}

void WriteSecret(const fs::path& file, std::string_view text) {
  const fs::path target = weakly_canonical(absolute(file));
  const fs::path part = target.string() + ".part";
  const File written(part, O_WRONLY | O_CREAT | O_TRUNC);
  written.Write(0, text);
  if (struct stat old{}; stat(target.c_str(), &old) == 0) {
    permissions(part, static_cast<fs::perms>(old.st_mode & ALLPERMS));
    if (chown(part.c_str(), old.st_uid, old.st_gid) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot keep the owner of " + file.string());
  }
  written.Sync();
  rename(part, target);
  File(target.parent_path(), O_RDONLY | O_DIRECTORY).Sync();
}

}  // namespace hack
