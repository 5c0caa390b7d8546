#include "client/volumes/image_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace hack {
namespace {

std::string SystemReason() { return fmt::format("the file cannot be read: {}", std::strerror(errno)); }

// Returns why not, or nothing.
std::string ReadInto(int descriptor, std::int64_t max_bytes, std::string& bytes) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) return SystemReason();
  if (!S_ISREG(status.st_mode)) return "not a regular file";
  if (status.st_size > max_bytes) return TooLarge(status.st_size, max_bytes);
  bytes.resize(status.st_size);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(descriptor, &bytes[done], bytes.size() - done);
    if (count < 0) return SystemReason();
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return "";
}

}  // namespace

std::string TooLarge(std::int64_t bytes, std::int64_t max_bytes) {
  return fmt::format("the file has {} bytes, past the limit of {} (hackd --max-file-size)", bytes, max_bytes);
}

void ReadImageFile(const std::filesystem::path& path, std::int64_t max_bytes, v1::Input& input) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);  // a pipe would block
  if (descriptor < 0) {
    const bool absent = errno == ENOENT;
    const std::string reason = absent ? "there is no such file" : SystemReason();
    std::error_code error;
    return input.set_unreadable(absent && is_symlink(path, error) ? "a dangling link: its target is missing"
                                                                  : reason);
  }
  const std::string reason = ReadInto(descriptor, max_bytes, *input.mutable_file());
  close(descriptor);
  if (!reason.empty()) input.set_unreadable(reason);
}

}  // namespace hack
