#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/inputs/limits.h"

namespace hack {

struct FolderListing {
  struct Entry {
    std::string name;
    bool is_folder = false;
  };

  std::string real_path;
  std::vector<Entry> entries;  // by name
};

// The folders whose files the daemon may read where they lie. What a path really leads to is checked after
// it is opened, so neither ".." nor a link, even one swapped meanwhile, leads outside. Thread-safe.
class ImportRoots {
 public:
  explicit ImportRoots(const std::vector<std::filesystem::path>& roots);

  // These throw Error with a reason for users, which tells nothing of what lies outside.
  std::string Read(const std::filesystem::path& path, const Limits& limits) const;
  FolderListing List(const std::filesystem::path& folder) const;

 private:
  class Opened;

  bool Contains(const std::filesystem::path& real_path) const;

  std::vector<std::string> roots_;  // real paths, ending in a slash
};

}  // namespace hack
