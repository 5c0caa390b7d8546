#include "server/store/dataset_store.h"

#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "server/store/columns.h"
#include "server/store/packs.h"
#include "server/store/upkeep.h"

namespace hack {
namespace {

DatasetRecord ReadDataset(Row& row) {
  return {.id = row.Integer(),
          .name = {row.Text(), row.Text(), row.MaybeInteger()},
          .time = row.Integer(),
          .image_count = row.Integer(),
          .class_count = row.Integer(),
          .skipped_count = row.Integer(),
          .size = row.Integer(),
          .embedding_width = row.Integer()};
}

DatasetRecord GetUpload(Session& session, const std::string& project, std::int64_t id) {
  std::optional<DatasetRecord> upload = session.Find(ReadDataset, "dataset_by_id", project, id);
  if (!upload) throw Error(ErrorCode::kNotFound, fmt::format("project '{}' has no upload {}", project, id));
  return std::move(*upload);
}

DatasetRecord GetOpenUpload(Session& session, const std::string& project, std::int64_t id) {
  DatasetRecord upload = GetUpload(session, project, id);
  if (upload.name.version)
    throw Error(ErrorCode::kConflict, fmt::format("upload {} is already finished", id));
  return upload;
}

std::vector<DatasetRecord> GetVersions(Session& session, const ResourceName& name) {
  std::vector<DatasetRecord> versions =
      session.All(ReadDataset, "datasets_named", name.project, name.id, name.version);
  if (versions.empty()) throw Unknown("data set", "dataset", name);
  return versions;
}

struct KnownFile {
  std::int64_t id = 0;
  std::int64_t size = 0;
  std::int64_t embedding_width = 0;
  std::int64_t pack_id = 0;  // 0 for none
  std::int64_t position = 0;
};

// The project's record of the item's file. Content that it has no copy of is stored first. A bare hash
// stands only for a stored copy, since a file that lies elsewhere may be gone.
std::optional<KnownFile> FileOf(Session& session, PackWriter& pack, const std::string& project,
                                const NewItem& item) {
  const auto read = [](Row& row) {
    return KnownFile{row.Integer(), row.Integer(), row.Integer(), row.Integer(), row.Integer()};
  };
  std::optional<KnownFile> file = session.Find(read, "file_by_hash", project, Blob(item.hash));
  if (file && file->pack_id != 0) return file;
  if (item.content.empty() && item.location.empty()) return std::nullopt;
  if (!file) {
    file = {session.One(&Row::Integer, "add_file", project, Blob(item.hash), item.size, item.longest_side,
                        item.embedding_width, item.needs_choices, item.decoding_bytes),
            item.size, item.embedding_width};
  }
  if (!item.content.empty()) {
    const PackWriter::Location location = pack.Append(item.content);
    session.Run("pack_file", file->id, location.pack_id, location.position);
  }
  return file;
}

// Returns false if the upload has this item already.
bool AddItem(Session& session, std::int64_t upload_id, const NewItem& item,
             std::optional<std::int64_t> file_id) {
  const auto earlier = session.Find(&Row::Integer, "item_file", upload_id, item.class_name, item.path);
  if (!earlier)
    session.Run("add_item", upload_id, item.class_name, item.path, file_id, item.refusal,
                Blob(item.location));
  if (earlier && *earlier != file_id.value_or(0)) {
    throw Error(ErrorCode::kInvalid, fmt::format("'{}' was sent twice, with different content", item.path));
  }
  return !earlier;
}

// Its class and path are in an index too.
std::int64_t TextSizeOf(const NewItem& item) {
  constexpr std::int64_t kCountedAnyway = 1024;
  return std::max<std::int64_t>(0, 2 * (std::ssize(item.path) + std::ssize(item.class_name)) +
                                       std::ssize(item.refusal) + std::ssize(item.location) - kCountedAnyway);
}

// The first input decides.
void RequireOneWidth(DatasetRecord& upload, const NewItem& item, std::int64_t width) {
  if (upload.image_count == 0) upload.embedding_width = width;
  if (upload.embedding_width == width) return;
  throw Error(
      ErrorCode::kInvalid,
      fmt::format(
          "'{}' differs from the inputs before it: a data set holds images, or embeddings of one width",
          item.path));
}

void RequireWithin(std::int64_t count, std::int64_t limit, std::string_view things) {
  if (count <= limit) return;
  throw Error(ErrorCode::kExhausted,
              fmt::format("the data set is past the limit of {0} {1} (hackd --max-{1})", limit, things));
}

void RequireProjectRoom(Session& session, const std::string& project, std::int64_t bytes, std::int64_t limit,
                        std::int64_t upload_id) {
  if (limit == INT64_MAX || session.One(&Row::Integer, "project_size", project) + bytes <= limit) return;
  const std::vector<std::string> unfinished =
      session.All(&Row::Text, "unfinished_uploads", project, upload_id);
  throw Error(
      ErrorCode::kExhausted,
      fmt::format(
          "project '{}' has no room for this within its {:.4g} MiB (hackd --max-project-size); delete data "
          "sets or models{}",
          project, static_cast<double>(limit) / (1 << 20),
          unfinished.empty()
              ? ""
              : fmt::format(
                    ", or the unfinished uploads of '{}' with `hackctl dataset delete NAME --unfinished`",
                    fmt::join(unfinished, "', '"))));
}

}  // namespace

DatasetStore::DatasetStore(Database& database, Upkeep& upkeep, std::filesystem::path pack_folder)
    : database_(database), upkeep_(upkeep), pack_folder_(std::move(pack_folder)) {}

void DatasetStore::RequireRoom(const std::string& project, std::int64_t bytes, std::int64_t limit) {
  Snapshot session(database_);
  RequireProjectRoom(session, project, bytes, limit, 0);
}

std::int64_t DatasetStore::CreateUpload(const ResourceName& dataset, const std::string& request_id) {
  Session session(database_);
  if (const auto earlier = session.Find(&Row::Integer, "upload_of_request", dataset.project, request_id)) {
    RequireSameRequest(GetUpload(session, dataset.project, *earlier).name.id, dataset.id);
    return *earlier;
  }
  const std::int64_t id =
      session.One(&Row::Integer, "create_upload", dataset.project, dataset.id, request_id, Now());
  session.Commit();
  return id;
}

// The stored copies are read with the store free for others. Adding an item again changes only its file.
std::vector<int> DatasetStore::Append(const std::string& project, std::int64_t upload_id,
                                      std::span<const NewItem> items, const UploadLimits& limits) {
  std::vector<PackedFile> relied_on;
  std::vector<int> missing = Add(project, upload_id, items, limits, relied_on);
  if (!ForgetDamaged(database_, pack_folder_, std::move(relied_on))) return missing;
  relied_on = {};
  return Add(project, upload_id, items, limits, relied_on);
}

std::vector<int> DatasetStore::Add(const std::string& project, std::int64_t upload_id,
                                   std::span<const NewItem> items, const UploadLimits& limits,
                                   std::vector<PackedFile>& relied_on) {
  Session session(database_);
  DatasetRecord upload = GetOpenUpload(session, project, upload_id);
  PackWriter pack(session, pack_folder_, project, upload_id);
  std::vector<int> missing;
  std::map<std::string_view, std::int64_t> added;
  std::int64_t text_size = 0;
  for (int position = 0; position < std::ssize(items); ++position) {
    const NewItem& item = items[position];
    const std::optional<KnownFile> file =
        item.refusal.empty() ? FileOf(session, pack, project, item) : std::nullopt;
    if (!file && item.refusal.empty()) {
      missing.push_back(position);
      continue;
    }
    if (file && file->pack_id != 0)
      relied_on.push_back({file->id, file->pack_id, file->position, file->size, item.hash});
    if (!AddItem(session, upload_id, item, file ? std::optional(file->id) : std::nullopt)) continue;
    text_size += TextSizeOf(item);
    if (!file) {
      ++upload.skipped_count;
      continue;
    }
    RequireOneWidth(upload, item, file->embedding_width);
    ++added[item.class_name];
    ++upload.image_count;
    upload.size += file->size;
  }
  for (const auto& [name, count] : added) {
    if (session.One(&Row::Integer, "count_in_class", upload_id, name, count) == count) ++upload.class_count;
  }
  RequireWithin(upload.image_count, limits.images, "images");
  RequireWithin(upload.class_count, limits.classes, "classes");
  session.Run("update_upload", upload_id, Now(), upload.image_count, upload.class_count, upload.skipped_count,
              upload.size, upload.embedding_width, text_size);
  RequireProjectRoom(session, project, pack.pending_bytes(), limits.project_bytes, upload_id);
  pack.Finish();
  session.Commit();
  return missing;
}

std::vector<DatasetClassRecord> DatasetStore::UploadClasses(const std::string& project,
                                                            std::int64_t upload_id) {
  {
    Snapshot session(database_);
    GetUpload(session, project, upload_id);
  }
  return Classes(upload_id, {});
}

void DatasetStore::MergeClass(const std::string& project, std::int64_t upload_id, const std::string& from,
                              const std::string& into) {
  Session session(database_);
  if (GetUpload(session, project, upload_id).name.version) return;
  session.Run("move_items", upload_id, from, into);
  session.Run("drop_unmoved_items", upload_id, from);
  session.Run("drop_dataset_class", upload_id, from);
  session.Run("recount_class", upload_id, into);
  session.Run("recount_upload", upload_id);
  session.Commit();
}

DatasetRecord DatasetStore::FinishUpload(const std::string& project, std::int64_t upload_id) {
  Session session(database_);
  DatasetRecord upload = GetUpload(session, project, upload_id);
  if (upload.name.version) return upload;
  if (upload.image_count == 0) {
    std::string message = "there is no usable image; expected files such as JPEG or PNG";
    if (const auto skip = session.Find(ReadSkip, "list_dataset_skips", upload_id, 0, 1)) {
      message +=
          fmt::format(" ({} skipped, such as '{}': {})", upload.skipped_count, skip->path, skip->reason);
    }
    throw Error(ErrorCode::kConflict, message);
  }
  upload.name.version = session.One(&Row::Integer, "next_version", project, kDatasets, upload.name.id);
  upload.time = Now();
  session.Run("finish_upload", upload_id, upload.name.version, upload.time);
  session.Commit();
  return upload;
}

void DatasetStore::DeleteUpload(const std::string& project, std::int64_t upload_id) {
  database_.CommitUsingReserve(
      [&](Session& session) { session.Run("hide_dataset", GetOpenUpload(session, project, upload_id).id); });
  upkeep_.Sweep();
}

std::int64_t DatasetStore::DeleteUploads(const ResourceName& name) {
  std::int64_t count = 0;
  database_.CommitUsingReserve(
      [&](Session& session) { count = session.Run("hide_uploads", name.project, name.id); });
  if (count == 0) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("project '{}' has no unfinished upload of '{}'", name.project, name.id));
  }
  upkeep_.Sweep();
  return count;
}

DatasetRecord DatasetStore::Get(const ResourceName& name) {
  Snapshot session(database_);
  return GetVersions(session, name).front();
}

std::vector<DatasetRecord> DatasetStore::List(const std::string& project, Page page) {
  return Snapshot(database_).All(ReadDataset, "list_datasets", project, page.after, page.size);
}

std::vector<DatasetClassRecord> DatasetStore::Classes(std::int64_t dataset_id, Page page) {
  const auto read = [](Row& row) { return DatasetClassRecord{row.Integer(), row.Text(), row.Integer()}; };
  return Snapshot(database_).All(read, "list_dataset_classes", dataset_id, page.after, page.size);
}

bool DatasetStore::HasClass(std::int64_t dataset_id, const std::string& name) {
  return Snapshot(database_).Find(&Row::Integer, "dataset_has_class", dataset_id, name).has_value();
}

std::vector<SkipRecord> DatasetStore::Skips(std::int64_t dataset_id, Page page) {
  return Snapshot(database_).All(ReadSkip, "list_dataset_skips", dataset_id, page.after, page.size);
}

std::vector<std::int64_t> DatasetStore::Delete(const ResourceName& name, bool all_versions) {
  std::vector<std::int64_t> deleted;
  database_.CommitUsingReserve([&](Session& session) {
    deleted.clear();
    const std::vector<DatasetRecord> versions = GetVersions(session, name);
    if (!all_versions) RequireOneVersion(versions.size(), name);
    for (const DatasetRecord& dataset : std::views::reverse(versions)) {
      session.Run("hide_dataset", dataset.id);
      deleted.push_back(dataset.name.version.value_or(0));
    }
  });
  upkeep_.Sweep();
  return deleted;
}

}  // namespace hack
