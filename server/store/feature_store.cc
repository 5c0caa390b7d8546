#include "server/store/feature_store.h"

#include <fcntl.h>

#include <utility>

#include "server/store/packs.h"

namespace hack {
namespace {

StoredFile ReadFile(Row& row) { return {row.Integer(), row.Integer(), row.Integer(), row.Integer()}; }

}  // namespace

FeatureStore::FeatureStore(Database& database, std::filesystem::path pack_folder)
    : database_(database), pack_folder_(std::move(pack_folder)) {}

double FeatureStore::ShareNoLargerThan(std::int64_t dataset_id, int side) {
  return Session(database_).One(&Row::Real, "share_of_small_images", dataset_id, side);
}

std::vector<StoredFile> FeatureStore::SampleNoLargerThan(std::int64_t dataset_id, int side, int count) {
  return Session(database_).All(ReadFile, "sample_of_small_files", dataset_id, side, count);
}

std::vector<StoredFile> FeatureStore::Missing(std::int64_t dataset_id, const std::string& preprocessing,
                                              FileRange range, std::int64_t count) {
  return Session(database_).All(ReadFile, "files_without_features", dataset_id, preprocessing, range.after,
                                range.last, count);
}

std::string FeatureStore::Read(const StoredFile& file) const {
  const std::filesystem::path path = PackPath(pack_folder_, file.pack_id);
  std::string content = File(path, O_RDONLY).Read(file.position, file.size);
  if (std::ssize(content) != file.size) throw Error(ErrorKind::kCorrupt, path.string() + " is cut short");
  return content;
}

void FeatureStore::Save(const std::string& preprocessing, std::span<const FileFeatures> features) {
  Session session(database_);
  for (const FileFeatures& file : features) {
    if (file.failure.empty()) {
      session.Run("add_features", file.file_id, preprocessing, Blob(file.input_hash), Blob(file.row));
    } else {
      session.Run("add_failure", file.file_id, preprocessing, file.failure);
    }
  }
  session.Commit();
}

}  // namespace hack
