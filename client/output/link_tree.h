#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace hack {

// Class folders of symbolic links to some of a source's files. It changes nothing that exists, and writes
// nothing outside its own folder. Faults throw Failure.
class LinkTree {
 public:
  // `folder` must be empty or absent, and not inside `source`.
  LinkTree(const std::filesystem::path& source, std::filesystem::path folder);

  // `path` is a ranking's. Its file must be there.
  void Add(const std::string& path, const std::string& class_name);

  // Only this writes anything.
  void Create() const;

 private:
  std::filesystem::path source_;
  std::filesystem::path folder_;
  std::map<std::filesystem::path, std::filesystem::path> targets_;  // by link, within the folder
};

}  // namespace hack
