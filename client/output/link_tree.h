#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace hack {

// Class folders of symbolic links to some of a source's files. It changes nothing that exists, and writes
// nothing outside its own folder. Faults throw Failure.
class LinkTree {
 public:
  // `folder` must be empty or absent. Paths start from `source`.
  LinkTree(const std::filesystem::path& source, std::filesystem::path folder);

  // For a folder of images, in which the links would be taken for one more class.
  void RequireOutside(const std::filesystem::path& images) const;

  // `path` is a ranking's, and its file must be there. `old_class` is the one that it was filed under.
  void Add(const std::string& path, const std::string& old_class, const std::string& new_class);

  // Only this writes anything.
  void Create() const;

 private:
  std::filesystem::path source_;
  std::filesystem::path folder_;
  std::map<std::filesystem::path, std::filesystem::path> targets_;  // by link, within the folder
};

}  // namespace hack
