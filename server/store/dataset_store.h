#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proto/wire/digest.h"
#include "server/store/records.h"

namespace hack {

class Database;
class Upkeep;
struct PackedFile;

// One input of an upload: a file, where one lies, only the hash of one, or a refusal.
struct NewItem {
  std::string path;
  std::string class_name;
  Digest hash{};
  std::string content;
  std::string location;  // in place of the content
  std::int64_t size = 0;
  std::int64_t longest_side = 0;
  std::int64_t embedding_width = 0;
  std::string refusal;
  bool needs_choices = false;  // as in ImageHeader
  std::uint64_t decoding_bytes = 0;
};

struct UploadLimits {
  std::int64_t images = 0;
  std::int64_t classes = 0;
  std::int64_t project_bytes = INT64_MAX;
};

// Uploads, and the data sets that they become. Thread-safe. An unknown name or id throws Error.
class DatasetStore {
 public:
  DatasetStore(Database& database, Upkeep& upkeep, std::filesystem::path pack_folder);

  std::int64_t CreateUpload(const ResourceName& dataset, const std::string& request_id);

  // Stores all of the items or none. Returns the positions of the bare hashes that the project lacks, or has
  // only a damaged copy of. Content takes the place of such a copy.
  std::vector<int> Append(const std::string& project, std::int64_t upload_id, std::span<const NewItem> items,
                          const UploadLimits& limits);

  std::vector<DatasetClassRecord> UploadClasses(const std::string& project, std::int64_t upload_id);
  // Moves the items of one class of an open upload to another. It does nothing to a finished one.
  void MergeClass(const std::string& project, std::int64_t upload_id, const std::string& from,
                  const std::string& into);

  // Throws Error if it has no image.
  DatasetRecord FinishUpload(const std::string& project, std::int64_t upload_id);
  void DeleteUpload(const std::string& project, std::int64_t upload_id);

  DatasetRecord Get(const ResourceName& name);
  std::vector<DatasetRecord> List(const std::string& project, Page page);
  std::vector<DatasetClassRecord> Classes(std::int64_t dataset_id, Page page);
  bool HasClass(std::int64_t dataset_id, const std::string& name);
  std::vector<SkipRecord> Skips(std::int64_t dataset_id, Page page);

  // Returns the versions deleted. Their files stay until no job needs them.
  std::vector<std::int64_t> Delete(const ResourceName& name, bool all_versions);

  // Gives up the unfinished uploads under a name, and returns their number.
  std::int64_t DeleteUploads(const ResourceName& name);

  // Throws Error unless the project could store this much more within its limit.
  void RequireRoom(const std::string& project, std::int64_t bytes, std::int64_t limit);

 private:
  // `relied_on` gets the files that were in a pack already.
  std::vector<int> Add(const std::string& project, std::int64_t upload_id, std::span<const NewItem> items,
                       const UploadLimits& limits, std::vector<PackedFile>& relied_on);

  Database& database_;
  Upkeep& upkeep_;
  std::filesystem::path pack_folder_;
};

}  // namespace hack
