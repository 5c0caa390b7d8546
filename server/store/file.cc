#include "server/store/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "server/store/disk_full.h"

namespace hack {

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0600)) {
  Check(descriptor_ >= 0, "open");
}

File::~File() { close(descriptor_); }

void File::Check(bool succeeded, const char* action) const {
  if (succeeded) return;
  const int cause = errno;
  if (cause == ENOSPC || cause == EDQUOT) throw DiskFull();
  throw std::system_error(cause, std::generic_category(),
                          std::string("cannot ") + action + " " + path_.string());
}

std::string File::Read(std::int64_t position, std::int64_t size) const {
  std::string bytes(size, '\0');
  std::int64_t done = 0;
  while (done < size) {
    const ssize_t count = pread(descriptor_, &bytes[done], size - done, position + done);
    Check(count >= 0, "read");
    if (count == 0) break;
    done += count;
  }
  bytes.resize(done);
  return bytes;
}

void File::Write(std::int64_t position, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), position);
    Check(count >= 0, "write");
    bytes.remove_prefix(count);
    position += count;
  }
}

void File::Resize(std::int64_t size) const { Check(ftruncate(descriptor_, size) == 0, "resize"); }

void File::Allocate(std::int64_t size) const {
  errno = posix_fallocate(descriptor_, 0, size);
  Check(errno == 0, "make room for");
}

void File::Sync() const { Check(fsync(descriptor_) == 0, "sync"); }

bool File::TryLock() const {
  const bool locked = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  Check(locked || errno == EWOULDBLOCK, "lock");
  return locked;
}

std::string ReadWhole(const std::filesystem::path& path) {
  return File(path, O_RDONLY).Read(0, static_cast<std::int64_t>(std::filesystem::file_size(path)));
}

}  // namespace hack
