#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

namespace hack {

struct SourceOptions {
  std::string split;             // of a source that holds several, such as train and test; empty for train
  std::filesystem::path labels;  // of an array's rows
  std::string path_column;       // of a table; empty for the usual names
  std::string label_column;
  std::filesystem::path images;  // the folder of a table's images, if it is not the table's own
  std::string layout = "auto";   // or "plain"
  double max_expansion = 1000;   // of an archive, once past 1 GiB
  std::int64_t max_file_bytes = INT64_MAX;
  bool needs_labels = true;             // otherwise a row with a blank label has no class, and is not refused
  bool in_place = false;                // the daemon can read this machine's files itself
  std::set<std::string> known_classes;  // the keys of a model's, when its images are scored

  bool IsPlain() const { return layout == "plain"; }
};

}  // namespace hack
