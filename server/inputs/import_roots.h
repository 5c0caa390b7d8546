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
  // Nothing under `hidden` can be read, whichever root holds it.
  explicit ImportRoots(const std::vector<std::filesystem::path>& roots,
                       const std::filesystem::path& hidden = {});

  // Those parts of the roots that lie under one of these folders.
  ImportRoots Within(const std::vector<std::string>& folders) const;

  // These throw Error with a reason for users, which tells nothing of what lies outside.
  std::string Read(const std::filesystem::path& path, const Limits& limits) const;
  FolderListing List(const std::filesystem::path& folder) const;

 private:
  class Opened;

  bool Contains(const std::filesystem::path& real_path) const;
  bool Reaches(const std::filesystem::path& path) const;
  bool LeadsToARoot(const std::filesystem::path& real_path) const;

  // Real paths, ending in a slash.
  std::vector<std::string> roots_;
  std::string hidden_;
  const char* description_ = "the daemon's import roots (hackd --import-root)";
};

}  // namespace hack
