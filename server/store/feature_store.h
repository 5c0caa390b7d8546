#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/features/features.h"
#include "core/features/shot.h"
#include "proto/wire/digest.h"
#include "server/store/records.h"

namespace hack {

class Database;

struct StoredFile {
  std::int64_t id = 0;
  std::int64_t size = 0;
  bool is_kept = false;  // by a person's decision; only DetailStore::Sample() says so
};

// The files with ids above `after`, up to and including `last`.
struct FileRange {
  std::int64_t after = 0;
  std::int64_t last = INT64_MAX;
};

struct Sighting {
  std::string path;
  Digest hash;
};

struct FileFeatures {
  std::int64_t file_id = 0;
  std::string input_hash;
  std::string row;
  std::string failure;  // set in place of those two
  std::string signature;
  std::uint64_t code = 0;
  std::string thumbnail;
  std::string shot;  // as PackShot gives it
};

// A data set's files, and the cache of what each becomes under a preprocessing. Thread-safe.
class FeatureStore {
 public:
  FeatureStore(Database& database, std::filesystem::path pack_folder);

  int EmbeddingWidth(std::int64_t dataset_id);  // 0 for images
  double ShareNoLargerThan(std::int64_t dataset_id, int side);
  // Chosen by hash, so that neither names nor order matter.
  std::vector<StoredFile> SampleNoLargerThan(std::int64_t dataset_id, int side, int count);
  // Likewise of the files that may need a range, bands or a page to be chosen.
  std::vector<StoredFile> SampleWithChoices(std::int64_t dataset_id, int count);
  std::int64_t ImageCount(std::int64_t dataset_id);
  std::uint64_t MostDecodingBytes(std::int64_t dataset_id);  // of any one of its files

  // Up to `count` files that have no features yet, by rising id.
  std::vector<StoredFile> Missing(std::int64_t dataset_id, const std::string& preprocessing, FileRange range,
                                  std::int64_t count);

  // Likewise the files with ids above `after` that have features but no shot.
  std::vector<StoredFile> WithoutShots(std::int64_t dataset_id, const std::string& preprocessing,
                                       std::int64_t after, std::int64_t count);

  // Returns nothing for a file in no pack. If its pack is damaged this throws Error, having forgotten each
  // damaged file in it, so that submitting them again mends the store.
  std::optional<std::string> Read(const StoredFile& file);

  // Where a file in no pack has been seen, newest first.
  std::vector<Sighting> Sightings(const StoredFile& file);

  // Lets a new job try the files again that an earlier one could not use, or whose features are damaged.
  void ForgetUnusable(std::int64_t dataset_id, const std::string& preprocessing, const std::string& spoiled);

  // What is cached already stays as it is. A file that brings no row checks its cached features: they get
  // its shot if they have its input hash, and are deleted if not.
  void Save(const std::string& preprocessing, std::span<const FileFeatures> features);

  // Appends the features that the project has for a file, and returns whether it has any. If given,
  // `thumbnail` and `shot` get the file's. One that was cached without a shot may have been misread,
  // and counts as having none.
  bool AppendCached(const std::string& project, const Digest& file_hash, const std::string& preprocessing,
                    Features& rows, std::string* thumbnail = nullptr, Shot* shot = nullptr);

  // One for each distinct input of a draft's class, in hash order. Where the cache has none, as for
  // embeddings, it is not measured.
  std::vector<Shot> ReadShots(std::int64_t draft_id, std::size_t class_number);

 private:
  Database& database_;
  std::filesystem::path pack_folder_;
};

}  // namespace hack
