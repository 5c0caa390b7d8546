// For LD_PRELOAD. It stands between the daemon and the files under $HACK_TEST_DISK/data, and keeps a record
// beside them, which tests/python/disk.py reads:
//
//   synced/INODE  a file's bytes, or a folder's lines of "INODE NAME", as they were when it was last synced
//   pins/INODE    a link to each such file, so that its number is never used again
//   room          if this exists, the most bytes that the files may hold together

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <string>

namespace {

namespace fs = std::filesystem;

fs::path Disk() {
  const char* const folder = std::getenv("HACK_TEST_DISK");
  return folder != nullptr ? folder : "/none";
}

fs::path HandleOf(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

bool IsOnTheDisk(int descriptor) {
  std::error_code error;
  return fs::read_symlink(HandleOf(descriptor), error).native().starts_with((Disk() / "data").native());
}

std::string Pin(const fs::path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  std::string inode = std::to_string(status.st_ino);
  linkat(AT_FDCWD, path.c_str(), AT_FDCWD, (Disk() / "pins" / inode).c_str(), AT_SYMLINK_FOLLOW);
  return inode;
}

std::string ContentOf(int descriptor) {
  std::string content;
  if (fs::is_directory(HandleOf(descriptor))) {
    for (const fs::directory_entry& entry : fs::directory_iterator(HandleOf(descriptor)))
      content += Pin(entry.path()) + " " + entry.path().filename().string() + "\n";
    return content;
  }
  // Closing a second descriptor would drop SQLite's lock, so one is opened only where there is no other way.
  const bool can_read = (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_WRONLY;
  const int source = can_read ? descriptor : open(HandleOf(descriptor).c_str(), O_RDONLY | O_CLOEXEC);
  content.resize(fs::file_size(HandleOf(descriptor)));
  content.resize(std::max<ssize_t>(0, pread(source, content.data(), content.size(), 0)));
  if (!can_read) close(source);
  return content;
}

int Sync(int descriptor) {
  static std::mutex mutex;
  if (!IsOnTheDisk(descriptor)) return 0;
  const std::scoped_lock lock(mutex);
  std::ofstream(Disk() / "syncing", std::ios::binary) << ContentOf(descriptor);
  fs::rename(Disk() / "syncing", Disk() / "synced" / Pin(HandleOf(descriptor)));
  return 0;
}

bool HasRoom(int descriptor, off_t end) {
  off_t room = 0;
  struct stat status{};
  if (!(std::ifstream(Disk() / "room") >> room) || !IsOnTheDisk(descriptor) ||
      fstat(descriptor, &status) != 0 || end <= status.st_size)
    return true;
  room -= end - status.st_size;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(Disk() / "data")) {
    if (stat(entry.path().c_str(), &status) == 0 && S_ISREG(status.st_mode)) room -= status.st_size;
  }
  return room >= 0;
}

template <typename Function>
Function* Real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

ssize_t Write(int descriptor, const void* bytes, size_t count, off_t position) {
  if (HasRoom(descriptor, position + static_cast<off_t>(count)))
    return Real<decltype(pwrite)>("pwrite")(descriptor, bytes, count, position);
  errno = ENOSPC;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name): these are
// libc's
#pragma GCC visibility push(default)
extern "C" {

int fsync(int descriptor) { return Sync(descriptor); }

int fdatasync(int descriptor) { return Sync(descriptor); }

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t position) {
  return Write(descriptor, bytes, count, position);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off_t position) {
  return Write(descriptor, bytes, count, position);
}

int posix_fallocate(int descriptor, off_t position, off_t count) {
  if (!HasRoom(descriptor, position + count)) return ENOSPC;
  return Real<decltype(posix_fallocate)>("posix_fallocate")(descriptor, position, count);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
