#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "core/scoring/scorer.h"
#include "proto/wire/digest.h"
#include "server/store/records.h"

namespace hack {

class Database;
class Upkeep;

// What scoring needs of one class. One that only serves as a rival has no weights or norms.
struct StoredClass {
  std::string name;
  std::optional<double> threshold;
  std::vector<double> norms;
  SavedClass saved;
};

// What a model keeps of an image's file, whatever becomes of the data set.
struct KeptInput {
  Digest file_hash{};
  InputHash input_hash{};
  std::string features;  // for ExpandRow()
};

struct RankingQuery {
  std::string class_name;  // all if empty
  std::string path;        // all if empty
  bool worst_first = false;
};

Error UnknownClass(const ResourceName& model, std::string_view class_name);

// As the store and model files keep them.
std::string ToJson(const ModelSettings& settings);
ModelSettings ParseModelSettings(std::string_view text);

// Finished models and their rankings. Thread-safe. An unknown model or class throws Error.
class ModelStore {
 public:
  ModelStore(Database& database, Upkeep& upkeep) : database_(database), upkeep_(upkeep) {}

  ModelRecord Get(const ResourceName& name);
  std::vector<ModelRecord> List(const std::string& project, Page page);
  std::vector<ModelClassRecord> Classes(std::int64_t model_id, Page page);
  std::vector<ImageRecord> Ranking(const ModelRecord& model, const RankingQuery& query, Page page);
  std::vector<SkipRecord> Skips(std::int64_t model_id, Page page);

  // The class of that name, or all for the empty name.
  std::vector<ModelClassRecord> ClassOrAll(const ModelRecord& model, const std::string& name);
  // By rank, and never empty.
  std::vector<ImageRecord> WholeClass(const ModelRecord& model, const std::string& name);
  // The paths that others are duplicates of.
  std::set<std::string> Originals(std::int64_t model_id);

  // One for each image; empty where it has none.
  std::vector<std::string> Thumbnails(std::span<const ImageRecord> images);
  std::int64_t ThumbnailBytes(std::int64_t model_id, const ModelClassRecord& listed);

  // One for each image. Throws Error, which says to train again, for a model that has none.
  std::vector<KeptInput> Inputs(const ModelRecord& model, std::span<const ImageRecord> images);

  // Visits a model's or a draft's classes in order, one by one, so that a large one does not hold the store
  // up. Throws Error if it is damaged, or deleted meanwhile.
  void ForEachClass(std::int64_t model_id, const std::function<void(StoredClass)>& visit);

  // Returns what was deleted, oldest first.
  std::vector<ModelRecord> Delete(const ResourceName& name, bool all_versions);

 private:
  Database& database_;
  Upkeep& upkeep_;
};

}  // namespace hack
