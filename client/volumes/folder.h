#pragma once

#include <vector>

#include "client/volumes/volume.h"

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

// A volume that is listed folder by folder. It follows links, but for one to a folder that contains it.
class FolderVolume : public Volume {
 public:
  using Volume::Volume;

  void List(const Filter& wanted, const Found& found) final { Walk("", {}, wanted, found); }

 protected:
  virtual Listing ListFolder(const std::string& folder) const = 0;

 private:
  void Walk(const std::string& folder, std::vector<std::string> trail, const Filter& wanted,
            const Found& found) const;
};

}  // namespace hack
