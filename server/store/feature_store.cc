#include "server/store/feature_store.h"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "server/store/columns.h"
#include "server/store/packs.h"

namespace hack {

FeatureStore::FeatureStore(Database& database, std::filesystem::path pack_folder)
    : database_(database), pack_folder_(std::move(pack_folder)) {}

int FeatureStore::EmbeddingWidth(std::int64_t dataset_id) {
  return static_cast<int>(Snapshot(database_).One(&Row::Integer, "embedding_width", dataset_id));
}

double FeatureStore::ShareNoLargerThan(std::int64_t dataset_id, int side) {
  return Snapshot(database_).One(&Row::Real, "share_of_small_images", dataset_id, side);
}

std::vector<StoredFile> FeatureStore::SampleNoLargerThan(std::int64_t dataset_id, int side, int count) {
  return Snapshot(database_).All(ReadStoredFile, "sample_of_small_files", dataset_id, side, count);
}

std::vector<StoredFile> FeatureStore::SampleWithChoices(std::int64_t dataset_id, int count) {
  return Snapshot(database_).All(ReadStoredFile, "sample_of_files_with_choices", dataset_id, count);
}

std::int64_t FeatureStore::ImageCount(std::int64_t dataset_id) {
  return Snapshot(database_).One(&Row::Integer, "dataset_image_count", dataset_id);
}

std::uint64_t FeatureStore::MostDecodingBytes(std::int64_t dataset_id) {
  return Snapshot(database_).One(&Row::Integer, "most_decoding_bytes", dataset_id);
}

std::vector<StoredFile> FeatureStore::Missing(std::int64_t dataset_id, const std::string& preprocessing,
                                              FileRange range, std::int64_t count) {
  return Snapshot(database_).All(ReadStoredFile, "files_without_features", dataset_id, preprocessing,
                                 range.after, range.last, count);
}

std::vector<StoredFile> FeatureStore::WithoutShots(std::int64_t dataset_id, const std::string& preprocessing,
                                                   std::int64_t after, std::int64_t count) {
  return Snapshot(database_).All(ReadStoredFile, "files_without_shots", dataset_id, preprocessing, after,
                                 count);
}

std::optional<std::string> FeatureStore::Read(const StoredFile& file) {
  // It looks again after a failure, since a sweep may have moved the file.
  for (std::int64_t failed_pack = 0;;) {
    const auto packed = Snapshot(database_).Find(ReadPackedFile, "packed_file", file.id);
    if (!packed) return std::nullopt;
    if (packed->pack_id == failed_pack) {
      std::vector<PackedFile> others = Snapshot(database_).All(ReadPackedFile, "files_in_pack", failed_pack);
      ForgetDamaged(database_, pack_folder_, std::move(others));
      throw Error(ErrorCode::kCorrupt,
                  fmt::format("the daemon's packs/{} is damaged; submit the data set again, which mends it",
                              failed_pack));
    }
    if (auto content = ReadChecked(OpenPack(pack_folder_, packed->pack_id).get(), *packed)) return content;
    failed_pack = packed->pack_id;
  }
}

std::vector<Sighting> FeatureStore::Sightings(const StoredFile& file) {
  return Snapshot(database_).All([](Row& row) { return Sighting{row.Text(), row.Hash()}; }, "file_locations",
                                 file.id);
}

void FeatureStore::ForgetUnusable(std::int64_t dataset_id, const std::string& preprocessing,
                                  const std::string& spoiled) {
  Session session(database_);
  session.Run("forget_unusable", dataset_id, preprocessing, spoiled);
  session.Commit();
}

void FeatureStore::Save(const std::string& preprocessing, std::span<const FileFeatures> features) {
  Session session(database_);
  for (const FileFeatures& file : features) {
    if (file.row.empty() && !file.input_hash.empty()) {
      session.Run("forget_misread", file.file_id, preprocessing, Blob(file.input_hash));
      session.Run("add_missing_shot", file.file_id, preprocessing, Blob(file.shot));
    } else if (file.failure.empty()) {
      session.Run("add_features", file.file_id, preprocessing, Blob(file.input_hash), Blob(file.row),
                  Blob(file.signature), file.code, AddThumbnail(session, file.thumbnail), Blob(file.shot));
    } else {
      session.Run("add_failure", file.file_id, preprocessing, file.failure);
    }
  }
  session.Commit();
}

bool FeatureStore::AppendCached(const std::string& project, const Digest& file_hash,
                                const std::string& preprocessing, Features& rows, std::string* thumbnail,
                                Shot* shot) {
  const auto read = [](Row& row) {
    return std::tuple{row.Hash(), row.Array<std::uint8_t>(), UnpackShot(row.Text()), row.Text()};
  };
  auto cached = Snapshot(database_).Find(read, "cached_features", project, Blob(file_hash), preprocessing,
                                         thumbnail != nullptr);
  if (!cached) return false;
  auto& [input_hash, row, cached_shot, cached_thumbnail] = *cached;
  if (!cached_shot.IsMeasured()) return false;
  rows.Append(input_hash, row);
  if (thumbnail != nullptr) *thumbnail = std::move(cached_thumbnail);
  if (shot != nullptr) *shot = cached_shot;
  return true;
}

std::vector<Shot> FeatureStore::ReadShots(std::int64_t draft_id, std::size_t class_number) {
  return Snapshot(database_).All([](Row& row) { return UnpackShot(row.Text()); }, "read_shots", draft_id,
                                 class_number);
}

}  // namespace hack
