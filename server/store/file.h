#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace hack {

// An open file or folder. Failures throw DiskFull, or else std::system_error, which names the path.
class File {
 public:
  File(std::filesystem::path path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::string Read(std::int64_t position, std::int64_t size) const;  // shorter if the file ends first
  void Write(std::int64_t position, std::string_view bytes) const;
  void Resize(std::int64_t size) const;
  void Allocate(std::int64_t size) const;  // takes the room on disk
  void Sync() const;
  bool TryLock() const;  // held until this closes

 private:
  void Check(bool succeeded, const char* action) const;

  std::filesystem::path path_;
  int descriptor_;
};

std::string ReadWhole(const std::filesystem::path& path);

}  // namespace hack
