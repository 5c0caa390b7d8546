#pragma once

#include <list>
#include <map>
#include <string>

#include "client/volumes/source_file.h"

namespace hack {

// A zip file's names as an unzip gives them. libarchive composes their accents, and leaves those in the old
// DOS code page as they are; libzip does neither, but knows fewer kinds of compression.
class ZipNames {
 public:
  // For any other file, and for a zip file that has lost its directory, it changes no name.
  explicit ZipNames(const SourceFile& file);

  // Takes libarchive's name of each entry, in order.
  std::string Restore(const std::string& name);

 private:
  std::map<std::string, std::list<std::string>> by_given_name_;  // only those that are not ASCII
};

}  // namespace hack
