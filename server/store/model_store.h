#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "core/scoring/scorer.h"
#include "server/store/records.h"

namespace hack {

class Database;

// What scoring needs of one class. One that only serves as a rival has no weights or norms.
struct StoredClass {
  std::string name;
  std::optional<double> threshold;
  std::vector<double> norms;
  SavedClass saved;
};

struct RankingQuery {
  std::string class_name;  // all if empty
  std::string path;        // all if empty
  bool worst_first = false;
};

Error UnknownClass(const ResourceName& model, std::string_view class_name);

// Finished models and their rankings. Thread-safe. An unknown model or class throws Error.
class ModelStore {
 public:
  explicit ModelStore(Database& database) : database_(database) {}

  ModelRecord Get(const ResourceName& name);
  std::vector<ModelRecord> List(const std::string& project, Page page);
  std::vector<ModelClassRecord> Classes(std::int64_t model_id, Page page);
  std::vector<ImageRecord> Ranking(const ModelRecord& model, const RankingQuery& query, Page page);
  std::vector<SkipRecord> Skips(std::int64_t model_id, Page page);

  // Visits a model's or a draft's classes in order, one by one, so that a large one does not hold the store
  // up. Throws Error if it is deleted meanwhile.
  void ForEachClass(std::int64_t model_id, const std::function<void(StoredClass)>& visit);

  // Returns what was deleted, oldest first.
  std::vector<ModelRecord> Delete(const ResourceName& name, bool all_versions);

 private:
  Database& database_;
};

}  // namespace hack
