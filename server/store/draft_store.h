#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/training/fit.h"
#include "server/store/feature_store.h"
#include "server/store/records.h"

namespace hack {

class Database;

// The model that a job is making. It keeps each class as it is finished, so a job that runs again has
// only the others to do. Nobody else sees it until it is published.
struct Draft {
  std::int64_t id = 0;
  std::int64_t dataset_id = 0;
  ModelSettings settings;
  bool planned = false;

  // What the features of spoiled images are cached under.
  std::string SpoiledPreprocessing() const { return settings.preprocessing + "-spoiled"; }
};

struct DraftClass {
  std::size_t number = 0;
  std::string name;
  std::size_t distinct_count = 0;
  std::vector<std::size_t> rivals;
};

// Thread-safe. Writing to a draft whose job has been cancelled throws, or changes nothing that is kept.
class DraftStore {
 public:
  explicit DraftStore(Database& database) : database_(database) {}

  std::optional<Draft> Find(const JobRecord& job);
  Draft Create(const JobRecord& job, const ModelSettings& settings);

  // Planning, once every file has features. StartPlan forgets an unfinished plan, lists the files that
  // cannot be used, and returns their number.
  std::int64_t StartPlan(const Draft& draft);
  // Orders a class's distinct inputs for ReadInputs, and returns their number. An unlabelled draft's one
  // class has all of the data set's.
  std::size_t CollectInputs(const Draft& draft, std::size_t number, const std::string& name);
  void AddClass(const Draft& draft, const DraftClass& added, bool wanted, std::span<const float> mean,
                std::string_view bank);
  void FinishPlan(const Draft& draft, std::span<const DraftClass> wanted);

  // Up to `count` of a class's inputs, in hash order, after that hash. With `beyond_norm` the class has been
  // trained, and only the inputs count that lie farther out or have a suggested class.
  Features ReadInputs(const Draft& draft, std::size_t number, const std::optional<InputHash>& after,
                      std::size_t count, std::optional<double> beyond_norm = {});

  // A backbone's pool of spoiled images. FilesToSpoil chooses the originals, by input hash, and returns those
  // that have no spoiled features yet. CollectSpoiled comes once they have, and before ReadSpoiled.
  std::vector<StoredFile> FilesToSpoil(const Draft& draft);
  void CollectSpoiled(const Draft& draft);
  Features ReadSpoiled(const Draft& draft);

  std::vector<DraftClass> Untrained(const Draft& draft);  // largest first

  // A class has one checkpoint, until it is saved. A missing or damaged one reads as empty.
  void SaveCheckpoint(const Draft& draft, const DraftClass& trained, std::string_view checkpoint);
  std::string ReadCheckpoint(const Draft& draft, const DraftClass& trained);

  // Keeps the class's encoder, and gives each image the results of its input. Saving a class again changes
  // nothing.
  void SaveClass(const Draft& draft, const DraftClass& trained, const FittedClass& fitted);

  // Once every class is saved: copies the next images' features from the cache into the model. Returns false
  // if there were none left.
  bool KeepSomeFeatures(const Draft& draft);

  // Makes it the model's next version and ends the job, in one step. Returns nothing if the job had ended.
  std::optional<std::int64_t> Publish(const Draft& draft, const JobRecord& job);

 private:
  Database& database_;
};

}  // namespace hack
