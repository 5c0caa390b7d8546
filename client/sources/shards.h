#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/sources/source_options.h"
#include "client/volumes/volume.h"
#include "proto/layout/splits.h"

namespace hack {

// The files that one split of a data set is cut into.
struct Shards {
  std::unique_ptr<Volume> volume;
  std::vector<std::string> paths;  // at least one
  std::filesystem::path name;      // of the source
  std::optional<SplitChoice> split;
  bool is_one_file = false;  // the source is the shard itself

  // The first half of the line that says how the source was read.
  std::string InWords() const;
  // Throws BrokenSource if it is gone.
  SharedFile Open(const std::string& path) const;
};

// Those of `paths` that are in the split to use, by their folders or their names. Throws BrokenSource.
Shards ShardsIn(std::unique_ptr<Volume> volume, const std::vector<std::string>& paths,
                const SourceOptions& options);

Shards OneShard(std::unique_ptr<Volume> folder, const std::filesystem::path& file);

}  // namespace hack
