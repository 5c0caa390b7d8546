#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "client/sources/source_options.h"
#include "hack/v1/images.pb.h"

namespace hack {

struct Listing {
  struct Entry {
    std::string name;
    bool is_folder = false;
  };

  std::string real_path;
  std::vector<Entry> entries;  // by name
  std::string fault;           // why it cannot be read, as wire text
};

// Folders and files: this machine's, or the daemon's.
class FileTree {
 public:
  virtual ~FileTree() = default;
  virtual Listing List(const std::filesystem::path& folder) const = 0;
  // Gives `input` the file, a way for the daemon to get it, or the reason why it cannot be had.
  virtual void Attach(const std::filesystem::path& file, v1::Input& input) const = 0;
};

std::unique_ptr<FileTree> LocalTree(const SourceOptions& options);

}  // namespace hack
