#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/volumes/volume.h"
#include "proto/layout/words.h"

namespace hack {

// Finds the files of a table whose names leave out their extension or their folder.
class FileFinder {
 public:
  // With a `role`, folders of another split are not searched.
  FileFinder(Volume& volume, SplitRole role) : volume_(volume), role_(role) {}

  // The paths that fit. The first call lists the volume.
  std::vector<std::string> Find(const std::string& name);

 private:
  std::vector<std::string> Index() const;

  Volume& volume_;
  SplitRole role_;
  std::optional<std::vector<std::string>> pictures_;  // by their stems
};

}  // namespace hack
