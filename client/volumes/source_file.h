#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <streambuf>
#include <string>

namespace hack {

// One file's bytes, on this machine or in a store. Its functions throw BrokenSource.
class SourceFile {
 public:
  SourceFile(std::filesystem::path name, std::int64_t size) : name_(std::move(name)), size_(size) {}
  virtual ~SourceFile() = default;

  const std::filesystem::path& name() const { return name_; }  // for messages
  std::int64_t size() const { return size_; }
  // How much is worth reading at once.
  virtual std::int64_t BlockBytes() const { return 64 << 10; }

  // The span must lie within the file.
  virtual void ReadAt(std::int64_t offset, std::span<char> into) const = 0;
  // Fewer bytes at the end of the file.
  std::string Part(std::int64_t offset, std::int64_t length) const;

 private:
  std::filesystem::path name_;
  std::int64_t size_;
};

using SharedFile = std::shared_ptr<const SourceFile>;

// Null if there is no regular file there.
SharedFile OpenLocalFile(const std::filesystem::path& path);
// Takes an open file over.
SharedFile AdoptDescriptor(std::filesystem::path name, int descriptor);
SharedFile InMemory(std::filesystem::path name, std::string bytes);

// From start to end.
class SourceBuffer : public std::streambuf {
 public:
  explicit SourceBuffer(SharedFile file, std::int64_t start = 0) : file_(std::move(file)), next_(start) {}

  double fraction() const;

 protected:
  int_type underflow() override;

 private:
  SharedFile file_;
  std::int64_t next_;
  std::string block_;
};

}  // namespace hack
