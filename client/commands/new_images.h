#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "client/connection/connection.h"
#include "client/sources/source.h"

namespace hack {

// Reads the sources that a model is asked about. Their images need no classes, and a source that cannot be
// read becomes one unreadable input, so that it does not stop the others.
class NewImages {
 public:
  // `source_name` is the class that a folder of loose images would have, and is empty for one image.
  using Visit = std::function<void(v1::Input& input, const std::string& source_name, double fraction)>;

  // With several sources, each id has its source in front.
  NewImages(const Connection& daemon, SourceOptions options, bool has_several_sources);

  void Read(const std::filesystem::path& path, const Visit& visit) const;

 private:
  const Connection& daemon_;
  SourceOptions options_;
  bool has_several_sources_;
};

}  // namespace hack
