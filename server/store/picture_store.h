#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/wire/digest.h"
#include "server/store/feature_store.h"
#include "server/store/records.h"

namespace hack {

class Database;

// The id of a class's row. Its rows are numbered by rank, from place 0.
inline std::int64_t RowId(const ModelClassRecord& listed, std::int64_t place) {
  return ((listed.id - 1) << 32) + place + 1;
}

// What tells a row of one model's ranking among another's.
struct RowIdentity {
  std::int64_t id = 0;
  std::string path;
  std::string class_name;
  std::string findings;
  std::optional<bool> is_outlier;   // a model of the paper recipe has no threshold
  std::optional<Digest> file_hash;  // a model that was imported without its features has none
};

// What the review app draws: the points of a ranking, and the files behind its rows. Thread-safe.
class PictureStore {
 public:
  explicit PictureStore(Database& database);
  ~PictureStore();

  // Throws Error unless each id is that of a row of the model's ranking.
  void RequireRows(const ModelRecord& model, std::span<const std::int64_t> ids);

  // In the order of the ranking. Throws Error if the model has been deleted.
  std::vector<RowIdentity> Identities(std::int64_t model_id, Page page);

  // The row's file, if the model's own project still has it.
  std::optional<StoredFile> FileOf(const ModelRecord& model, std::int64_t id);

  // A class's points, by rank. The most recently used stay in memory, up to a bound. `check` is called now
  // and then, and may throw to end the reading.
  std::shared_ptr<const std::vector<Point>> Points(std::int64_t model_id, const ModelClassRecord& listed,
                                                   const std::function<void()>& check);

  // The id of the row that this row or new image is a copy of.
  std::optional<std::int64_t> OriginalOf(std::int64_t model_id, const ImageRecord& image);

  // It reads the class once, and remembers the answer.
  std::int64_t GroupSize(std::int64_t model_id, const std::string& class_name, std::int64_t group);

 private:
  struct Memory;

  Database& database_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace hack
