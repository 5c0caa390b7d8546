#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/analysis/findings.h"
#include "core/analysis/originals.h"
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
  std::string sketch;    // for UnpackSketch(); empty for an embedding or an exact copy
};

struct KeptRow {
  std::int64_t id = 0;   // its image's
  std::string features;  // for ExpandRow()
};

struct RankingQuery {
  std::string class_name;  // all if empty
  std::string path;        // all if empty
  bool worst_first = false;
  std::vector<Finding> findings;  // an image needs one of them, unless there are none
  std::optional<std::int64_t> group;
  std::optional<std::int64_t> kind;
};

// A version that was reached through an alias, and is not deleted for some seconds while `hold` lives.
struct HeldModel {
  ModelRecord record;
  std::shared_ptr<const void> hold;  // null for any other name
};

Error UnknownAlias(const ResourceName& name);
Error UnknownClass(const ResourceName& model, std::string_view class_name);

// Throws Error, which says to train again, for a model that keeps no features of its images.
void RequireKeptFeatures(const ModelRecord& model);

// As the store and model files keep them.
std::string ToJson(const ModelSettings& settings);
ModelSettings ParseModelSettings(std::string_view text);

// Finished models and their rankings. Thread-safe. An unknown model or class throws Error, and so does a
// damaged model, unless it is listed or deleted.
class ModelStore {
 public:
  ModelStore(Database& database, Upkeep& upkeep) : database_(database), upkeep_(upkeep) {}

  // The record's name has the version that `name` stands for.
  ModelRecord Get(const ResourceName& name) { return Hold(name).record; }
  // For a call that may take longer than a second.
  HeldModel Hold(const ResourceName& name);
  // Nothing unless that is the id of one of the name's versions.
  std::optional<ModelRecord> VersionWithId(const ResourceName& name, std::int64_t id);
  // Throws Error if it has been deleted, so that what was read of it before this call is known to be whole.
  void RequireNotDeleted(std::int64_t model_id);
  std::vector<ModelRecord> List(const std::string& project, Page page);
  std::vector<ModelClassRecord> Classes(std::int64_t model_id, Page page);
  std::vector<ImageRecord> Ranking(const ModelRecord& model, const RankingQuery& query, Page page);
  std::vector<SkipRecord> Skips(std::int64_t model_id, Page page);

  // The class of that name, or all for the empty name.
  std::vector<ModelClassRecord> ClassOrAll(const ModelRecord& model, const std::string& name);
  // By rank, and never empty.
  std::vector<ImageRecord> WholeClass(const ModelRecord& model, const std::string& name);
  // One for each id, which must be that of a row of the model's ranking.
  std::vector<ImageRecord> Images(std::int64_t model_id, std::span<const std::int64_t> ids);
  // The rows that have any of these paths, in the order of the ranking.
  std::vector<ImageRecord> ImagesAt(std::int64_t model_id, const std::set<std::string>& paths);
  // The paths that others are duplicates of.
  std::set<std::string> Originals(std::int64_t model_id);

  // In the order of their hashes. A model that keeps no features has none.
  std::vector<CopyLink> Copies(std::int64_t model_id);

  // One for each image; empty where it has none.
  std::vector<std::string> Thumbnails(std::span<const ImageRecord> images);
  std::int64_t ThumbnailBytes(std::int64_t model_id, const ModelClassRecord& listed);

  // One for each image. Throws Error, which says to train again, for a model that has none.
  std::vector<KeptInput> Inputs(const ModelRecord& model, std::span<const ImageRecord> images);
  // The features alone, in the order of the ranking, of one class or of all for the empty name. It throws as
  // Inputs() does.
  std::vector<KeptRow> KeptRows(const ModelRecord& model, const std::string& class_name, Page page);

  // Visits a model's or a draft's classes in order, one by one, so that a large one does not hold the store
  // up. Throws Error if it is damaged, or deleted meanwhile.
  void ForEachClass(std::int64_t model_id, const std::function<void(StoredClass)>& visit);

  // Returns what was deleted, oldest first. Throws Error, having deleted nothing, if an alias names any of
  // it. Calls that came through an alias before it moved get some time to end.
  std::vector<ModelRecord> Delete(const ResourceName& name, bool all_versions);

  // The next two are for a store in memory, whose models are all imported, and which Upkeep does not sweep.

  // In one step, `arriving` enters the project of `leaving`, and the name's aliases move to its newest
  // version. No name then leads to `leaving`, but its rows stay for the calls that have it, until it is
  // abandoned.
  void Replace(const ModelRecord& leaving, const ModelRecord& arriving);
  // Frees what abandoned imports hold.
  void PurgeFromMemory();

 private:
  // Of the calls that reached one version through an alias.
  struct AliasedCalls {
    std::shared_ptr<const void> hold = std::make_shared<char>();
    std::chrono::steady_clock::time_point latest;
  };

  void WaitForAliasedCalls(const ResourceName& name, bool all_versions);
  void ForgetAliasedCalls(const ModelRecord& model);

  Database& database_;
  Upkeep& upkeep_;
  std::mutex mutex_;                                    // guards the one below; taken before any session
  std::map<std::int64_t, AliasedCalls> aliased_calls_;  // by model
};

}  // namespace hack
