#pragma once

#include <span>
#include <string>

#include "server/store/model_store.h"

namespace hack {

// A row of a ranking, on its way from one store to another.
struct CarriedImage {
  ImageRecord record;
  std::string thumbnail;
  std::optional<KeptInput> input;  // for all of a model's rows, or for none
  bool is_settled = false;         // as in ListStore::AreSettled()
};

// Models that come from files. Nobody sees one until it is published. Thread-safe.
class ImportStore {
 public:
  // Drops what a crash left unfinished.
  ImportStore(Database& database, Upkeep& upkeep);

  // Takes its name without the version, its data set's name, and its settings. Returns its id.
  std::int64_t Begin(const ModelRecord& model);
  void AddClass(std::int64_t id, std::size_t number, const StoredClass& added);
  // A class's rows come in their order; `earlier` is how many it has already.
  void AddImages(std::int64_t id, std::size_t class_number, std::size_t earlier,
                 std::span<const CarriedImage> images);
  void AddCopies(std::int64_t id, std::span<const CopyLink> links);
  void AddSkips(std::int64_t id, std::span<const SkipRecord> skips);

  // Gives it the version in `name`, or else the next one, and returns that.
  std::int64_t Publish(std::int64_t id, const ResourceName& name);
  void Abandon(std::int64_t id);

 private:
  Database& database_;
  Upkeep& upkeep_;
};

}  // namespace hack
