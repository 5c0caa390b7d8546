#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/features/features.h"
#include "server/store/records.h"

namespace hack {

class Database;

struct StoredFile {
  std::int64_t id = 0;
  std::int64_t pack_id = 0;
  std::int64_t position = 0;
  std::int64_t size = 0;
};

// The files with ids above `after`, up to and including `last`.
struct FileRange {
  std::int64_t after = 0;
  std::int64_t last = INT64_MAX;
};

struct FileFeatures {
  std::int64_t file_id = 0;
  std::string_view input_hash;
  std::string_view row;
  std::string_view failure;  // set in place of those two
};

// A data set's files, and the cache of what each becomes under a preprocessing. Thread-safe.
class FeatureStore {
 public:
  FeatureStore(Database& database, std::filesystem::path pack_folder);

  double ShareNoLargerThan(std::int64_t dataset_id, int side);
  // Chosen by hash, so that neither names nor order matter.
  std::vector<StoredFile> SampleNoLargerThan(std::int64_t dataset_id, int side, int count);

  // Up to `count` files that have no features yet, by rising id.
  std::vector<StoredFile> Missing(std::int64_t dataset_id, const std::string& preprocessing, FileRange range,
                                  std::int64_t count);

  // Throws Error if the pack is cut short.
  std::string Read(const StoredFile& file) const;

  void Save(const std::string& preprocessing, std::span<const FileFeatures> features);

 private:
  Database& database_;
  std::filesystem::path pack_folder_;
};

}  // namespace hack
