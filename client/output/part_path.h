#pragma once

#include <filesystem>

namespace hack {

// The name under which a file or folder is written until it is whole. Whatever still has that name is removed
// when this ends, or when SIGINT, SIGTERM or SIGHUP ends the program. For the main thread.
class PartPath {
 public:
  explicit PartPath(const std::filesystem::path& target);
  PartPath(const PartPath&) = delete;
  PartPath& operator=(const PartPath&) = delete;
  ~PartPath();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace hack
