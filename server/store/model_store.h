#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/errors/error.h"
#include "server/store/records.h"

namespace hack {

class Database;

// What scoring needs of one class. One that only serves as a rival has no weights or norms.
struct StoredClass {
  std::string name;
  std::optional<double> threshold;
  std::vector<std::size_t> rivals;
  std::vector<float> mean;
  std::vector<double> norms;
  std::string weights;
  std::string bank;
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

  // Classes are loaded one by one, numbered from 0, so that a large model does not hold the store up.
  std::size_t CountStoredClasses(const ModelRecord& model);
  StoredClass LoadClass(const ModelRecord& model, std::size_t number);

  // Returns what was deleted, oldest first.
  std::vector<ModelRecord> Delete(const ResourceName& name, bool all_versions);

 private:
  Database& database_;
};

}  // namespace hack
