#include "client/volumes/source_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "client/errors/broken_source.h"

namespace hack {
namespace {

class OpenFile : public SourceFile {
 public:
  OpenFile(std::filesystem::path name, int descriptor)
      : SourceFile(std::move(name), lseek(descriptor, 0, SEEK_END)), descriptor_(descriptor) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() override { close(descriptor_); }

  void ReadAt(std::int64_t offset, std::span<char> into) const override {
    while (!into.empty()) {
      const ssize_t count = pread(descriptor_, into.data(), into.size(), offset);
      if (count <= 0)
        throw BrokenSource(
            name(), std::string("cannot be read: ") + (count == 0 ? "it has shrunk" : std::strerror(errno)));
      into = into.subspan(count);
      offset += count;
    }
  }

 private:
  int descriptor_;
};

class HeldBytes : public SourceFile {
 public:
  HeldBytes(std::filesystem::path name, std::string bytes)
      : SourceFile(std::move(name), std::ssize(bytes)), bytes_(std::move(bytes)) {}

  void ReadAt(std::int64_t offset, std::span<char> into) const override {
    bytes_.copy(into.data(), into.size(), offset);
  }

 private:
  std::string bytes_;
};

}  // namespace

std::string SourceFile::Part(std::int64_t offset, std::int64_t length) const {
  std::string bytes(std::clamp<std::int64_t>(size_ - offset, 0, length), '\0');
  if (!bytes.empty()) ReadAt(offset, bytes);
  return bytes;
}

SharedFile OpenLocalFile(const std::filesystem::path& path) {
  if (std::error_code error; !is_regular_file(path, error)) return nullptr;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw BrokenSource(path, std::string("cannot be read: ") + std::strerror(errno));
  return AdoptDescriptor(path, descriptor);
}

SharedFile AdoptDescriptor(std::filesystem::path name, int descriptor) {
  return std::make_shared<OpenFile>(std::move(name), descriptor);
}

SharedFile InMemory(std::filesystem::path name, std::string bytes) {
  return std::make_shared<HeldBytes>(std::move(name), std::move(bytes));
}

double SourceBuffer::fraction() const {
  return file_->size() == 0
             ? 1
             : static_cast<double>(next_ - (egptr() - gptr())) / static_cast<double>(file_->size());
}

SourceBuffer::int_type SourceBuffer::underflow() {
  block_ = file_->Part(next_, file_->BlockBytes());
  next_ += std::ssize(block_);
  setg(block_.data(), block_.data(), block_.data() + block_.size());
  return block_.empty() ? traits_type::eof() : traits_type::to_int_type(block_.front());
}

}  // namespace hack
