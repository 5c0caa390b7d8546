#include "server/store/model_store.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "server/results/json.h"
#include "server/store/columns.h"
#include "server/store/upkeep.h"

namespace hack {
namespace {

FindingCounts ReadFindingCounts(Row& row) { return nlohmann::json::parse(row.Text()); }

std::vector<std::string> ReadAliases(Row& row) {
  std::vector<std::string> aliases = nlohmann::json::parse(row.Text());
  std::ranges::sort(aliases);
  return aliases;
}

// A damaged one can still be listed and deleted.
ModelRecord ReadModel(Row& row) {
  const std::int64_t id = row.Integer();
  const std::string project = row.Text();
  ModelRecord model{.id = id,
                    .name = {project, row.Text(), row.Integer()},
                    .job_id = row.Integer(),
                    .dataset = {project, row.Text(), row.Integer()},
                    .time = row.Integer(),
                    .class_count = row.Integer(),
                    .image_count = row.Integer(),
                    .outlier_count = row.Integer(),
                    .duplicate_count = row.Integer(),
                    .suggestion_count = row.Integer(),
                    .skipped_count = row.Integer(),
                    .size = row.Integer(),
                    .kind_count = row.Integer(),
                    .features_size = row.Integer(),
                    .aliases = ReadAliases(row)};
  const bool is_intact = row.Integer() != 0 && CanRead([&] {
                           model.settings = ReadModelSettings(row);
                           model.findings = ReadFindingCounts(row);
                         });
  if (!is_intact) {
    model.damage = fmt::format(
        "the record of model '{0}' is damaged; restore a backup, or remove it with "
        "`hackctl model delete {0}`",
        model.name.Short());
  }
  return model;
}

ImageRecord ReadImage(Row& row) {
  return {.id = row.Integer(),
          .path = row.Text(),
          .class_name = row.Text(),
          .results = DecodeResults(row.Text()),
          .threshold = row.MaybeReal(),
          .thumbnail_id = row.Integer()};
}

std::vector<ModelRecord> NewestVersions(Session& session, const ResourceName& name, std::int64_t count) {
  std::vector<ModelRecord> versions =
      session.All(ReadModel, "models_named", name.project, name.id, name.version, count);
  if (versions.empty()) throw Unknown("model", "model", name);
  return versions;
}

ModelRecord SoundModel(Session& session, const ResourceName& name) {
  ModelRecord model = std::move(NewestVersions(session, name, 1).front());
  if (!model.damage.empty()) throw Error(ErrorCode::kCorrupt, model.damage);
  return model;
}

std::vector<ModelRecord> VersionsToDelete(Session& session, const ResourceName& name, bool all_versions) {
  if (!name.alias.empty()) {
    throw Error(ErrorCode::kInvalid,
                fmt::format("'{0}@{1}' is an alias, so nothing was deleted; name a version by its number, or "
                            "delete the alias with `hackctl model alias --delete {0}@{1}`",
                            name.id, name.alias));
  }
  std::vector<ModelRecord> versions = NewestVersions(session, name, INT64_MAX);
  if (!all_versions) RequireOneVersion(versions.size(), name);
  for (const ModelRecord& model : versions) {
    if (model.aliases.empty()) continue;
    throw Error(
        ErrorCode::kConflict,
        fmt::format("{0} is in use as '{1}', so nothing was deleted; move the alias first, or delete it "
                    "with `hackctl model alias --delete {2}@{3}`",
                    model.name.Short(), fmt::join(model.aliases, "' and '"), name.id, model.aliases.front()));
  }
  return versions;
}

// The ids of a class's images lie strictly between these two. The empty name takes in every class.
std::pair<std::int64_t, std::int64_t> IdsOfClass(Session& session, const ModelRecord& model,
                                                 const std::string& class_name) {
  if (class_name.empty()) return {0, INT64_MAX};
  const auto number = session.Find(&Row::Integer, "model_class_number", model.id, class_name);
  if (!number) throw UnknownClass(model.name, class_name);
  return {*number << 32, (*number + 1) << 32};
}

Error DamagedFeatures(const std::string& path) {
  return {ErrorCode::kCorrupt,
          fmt::format("the stored features of '{}' are damaged; train or import the model "
                      "again, or restore a backup",
                      path)};
}

}  // namespace

void RequireKeptFeatures(const ModelRecord& model) {
  if (model.features_size > 0) return;
  throw Error(ErrorCode::kConflict,
              fmt::format("model '{}' comes from an older hackd, which did not keep each image's features; "
                          "train it again",
                          model.name.Short()));
}

Error UnknownAlias(const ResourceName& name) {
  return {
      ErrorCode::kNotFound,
      fmt::format("project '{}' has no model '{}' with an alias '{}'; `hackctl model list` shows what it has",
                  name.project, name.id, name.alias)};
}

Error UnknownClass(const ResourceName& model, std::string_view class_name) {
  return {ErrorCode::kNotFound,
          fmt::format("model '{0}' has no class '{1}'; `hackctl model show {0}` lists its classes",
                      model.Short(), class_name)};
}

HeldModel ModelStore::Hold(const ResourceName& name) {
  // With the lock, whoever deletes a version after its alias has moved knows of every call that came before.
  const auto lock = name.alias.empty() ? std::unique_lock<std::mutex>() : std::unique_lock(mutex_);
  Snapshot session(database_);
  if (name.alias.empty()) return {SoundModel(session, name)};
  const auto version = session.Find(&Row::Integer, "aliased_version", name.project, name.id, name.alias);
  if (!version) throw UnknownAlias(name);
  ModelRecord model = SoundModel(session, {name.project, name.id, version});
  AliasedCalls& calls = aliased_calls_[model.id];
  calls.latest = std::chrono::steady_clock::now();
  return {std::move(model), calls.hold};
}

std::optional<ModelRecord> ModelStore::VersionWithId(const ResourceName& name, std::int64_t id) {
  Snapshot session(database_);
  const auto version = session.Find(&Row::Integer, "version_of_model", name.project, name.id, id);
  if (!version) return std::nullopt;
  return SoundModel(session, {name.project, name.id, version});
}

void ModelStore::RequireNotDeleted(std::int64_t model_id) {
  Snapshot session(database_);
  RequireModelStands(session, model_id);
}

std::vector<ModelRecord> ModelStore::List(const std::string& project, Page page) {
  return Snapshot(database_).All(ReadModel, "list_models", project, page.after, page.size);
}

std::vector<ModelClassRecord> ModelStore::Classes(std::int64_t model_id, Page page) {
  const auto read = [](Row& row) {
    return ModelClassRecord{row.Integer(), row.Text(),    row.Integer(),   row.Integer(),
                            row.Integer(), row.Integer(), row.MaybeReal(), ReadFindingCounts(row)};
  };
  Snapshot session(database_);
  RequireModelStands(session, model_id);
  return session.All(read, "list_model_classes", model_id, page.after, page.size);
}

std::vector<ImageRecord> ModelStore::Ranking(const ModelRecord& model, const RankingQuery& query, Page page) {
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  const auto [above, below] = IdsOfClass(session, model, query.class_name);
  if (query.worst_first && query.findings.empty() && !query.group && !query.kind)
    return session.All(ReadImage, "ranking_worst_first", model.id, above, below, query.path, page.after,
                       page.size);
  nlohmann::json findings = nlohmann::json::array();
  for (const Finding finding : query.findings) findings.push_back(NameOf(finding));
  return session.All(ReadImage, query.worst_first ? "filtered_worst_first" : "ranking_in_order", model.id,
                     above, below, query.path, page.after, page.size, findings.dump(), query.group,
                     query.kind);
}

std::vector<SkipRecord> ModelStore::Skips(std::int64_t model_id, Page page) {
  Snapshot session(database_);
  RequireModelStands(session, model_id);
  return session.All(ReadSkip, "list_model_skips", model_id, page.after, page.size);
}

std::vector<ModelClassRecord> ModelStore::ClassOrAll(const ModelRecord& model, const std::string& name) {
  std::vector<ModelClassRecord> classes = Classes(model.id, {});

  if (!name.empty())
    std::erase_if(classes, [&](const ModelClassRecord& listed) { return listed.name != name; });
  if (classes.empty()) throw UnknownClass(model.name, name);
  return classes;
}

// Page by page, so that a large class does not hold the store up.
std::vector<ImageRecord> ModelStore::WholeClass(const ModelRecord& model, const std::string& name) {
  std::vector<ImageRecord> images;
  for (Page page{.size = 10'000};; page.after = images.back().id) {
    std::vector<ImageRecord> more = Ranking(model, {name}, page);
    std::ranges::move(more, std::back_inserter(images));
    if (std::ssize(more) < page.size) return images;
  }
}

std::vector<ImageRecord> ModelStore::Images(std::int64_t model_id, std::span<const std::int64_t> ids) {
  Snapshot session(database_);
  RequireModelStands(session, model_id);
  std::vector<ImageRecord> images(ids.size());
  std::ranges::transform(ids, images.begin(), [&](std::int64_t id) {
    return session.One(ReadImage, "ranking_row", model_id, id);
  });
  return images;
}

std::vector<ImageRecord> ModelStore::ImagesAt(std::int64_t model_id, const std::set<std::string>& paths) {
  if (paths.empty()) return {};
  Snapshot session(database_);
  RequireModelStands(session, model_id);
  return session.All(ReadImage, "ranking_rows_at_paths", model_id, nlohmann::json(paths).dump());
}

std::set<std::string> ModelStore::Originals(std::int64_t model_id) {
  const std::vector<std::string> paths = Snapshot(database_).All(&Row::Text, "originals", model_id);
  return {paths.begin(), paths.end()};
}

std::vector<CopyLink> ModelStore::Copies(std::int64_t model_id) {
  return Snapshot(database_).All(ReadCopyLink, "list_copies", model_id);
}

std::vector<std::string> ModelStore::Thumbnails(std::span<const ImageRecord> images) {
  Snapshot session(database_);
  std::vector<std::string> thumbnails(images.size());
  std::ranges::transform(images, thumbnails.begin(), [&](const ImageRecord& image) {
    return session.Find(&Row::Text, "thumbnail", image.thumbnail_id).value_or("");
  });
  return thumbnails;
}

std::int64_t ModelStore::ThumbnailBytes(std::int64_t model_id, const ModelClassRecord& listed) {
  return Snapshot(database_).One(&Row::Integer, "thumbnail_bytes_of_class", model_id, listed.id - 1);
}

std::vector<KeptInput> ModelStore::Inputs(const ModelRecord& model, std::span<const ImageRecord> images) {
  RequireKeptFeatures(model);
  const auto read = [](Row& row) { return KeptInput{row.Hash(), row.Hash(), row.Text(), row.Text()}; };
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  std::vector<KeptInput> inputs(images.size());
  std::ranges::transform(images, inputs.begin(), [&](const ImageRecord& image) {
    std::optional<KeptInput> input = session.Find(read, "kept_input", model.id, image.id);
    if (input) return std::move(*input);
    throw DamagedFeatures(image.path);
  });
  return inputs;
}

std::vector<KeptRow> ModelStore::KeptRows(const ModelRecord& model, const std::string& class_name,
                                          Page page) {
  RequireKeptFeatures(model);
  Snapshot session(database_);
  RequireModelStands(session, model.id);
  const auto read = [&](Row& row) {
    const std::int64_t id = row.Integer();
    if (row.Integer() == 0) throw DamagedFeatures(session.One(ReadImage, "ranking_row", model.id, id).path);
    return KeptRow{id, row.Text()};
  };
  const auto [above, below] = IdsOfClass(session, model, class_name);
  return session.All(read, "kept_rows", model.id, std::max(above, page.after), below, page.size);
}

void ModelStore::ForEachClass(std::int64_t model_id, const std::function<void(StoredClass)>& visit) {
  const auto read = [](Row& row) {
    if (row.Integer() == 0) {
      throw Error(ErrorCode::kCorrupt, fmt::format("the stored weights of class '{}' are damaged; train or "
                                                   "import the model again, or restore a backup",
                                                   row.Text()));
    }
    return StoredClass{row.Text(),
                       row.MaybeReal(),
                       row.Array<double>(),
                       {row.Text(), row.Text(), row.Array<float>(), ReadNumbers(row)}};
  };
  const std::int64_t count = Snapshot(database_).One(&Row::Integer, "count_model_classes", model_id);
  for (std::int64_t number = 0; number < std::max<std::int64_t>(count, 1); ++number) {
    visit([&] {
      Snapshot session(database_);
      RequireModelStands(session, model_id);
      return session.One(read, "load_class", model_id, number);
    }());
  }
}

// A stream may hold a version for ever, so the wait has an end.
void ModelStore::WaitForAliasedCalls(const ResourceName& name, bool all_versions) {
  using std::chrono::steady_clock;
  constexpr std::chrono::seconds kTimeForACall(1);
  constexpr std::chrono::seconds kTimeForAHold(10);
  const auto is_in_use = [&](const ModelRecord& model) {
    const auto calls = aliased_calls_.find(model.id);
    if (calls == aliased_calls_.end()) return false;
    const bool is_held = calls->second.hold.use_count() > 1;
    return steady_clock::now() - calls->second.latest < (is_held ? kTimeForAHold : kTimeForACall);
  };
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const std::scoped_lock lock(mutex_);
    Snapshot session(database_);
    if (std::ranges::none_of(VersionsToDelete(session, name, all_versions), is_in_use)) return;
  }
}

std::vector<ModelRecord> ModelStore::Delete(const ResourceName& name, bool all_versions) {
  WaitForAliasedCalls(name, all_versions);
  std::vector<ModelRecord> versions;
  database_.CommitUsingReserve([&](Session& session) {
    versions = VersionsToDelete(session, name, all_versions);
    for (const ModelRecord& model : versions) session.Run("hide_model", model.id);
  });
  for (const ModelRecord& model : versions) ForgetAliasedCalls(model);
  if (std::ranges::any_of(versions, [](const ModelRecord& model) { return !model.damage.empty(); })) {
    for (const auto& [page, owner] : database_.OwnersOfDamage()) {
      if (owner.table == "models") database_.ForgiveDamage({page});  // each record there has a sum of its own
    }
  }
  upkeep_.Sweep();
  std::ranges::reverse(versions);
  return versions;
}

void ModelStore::Replace(const ModelRecord& leaving, const ModelRecord& arriving) {
  database_.CommitUsingReserve([&](Session& session) {
    session.Run("withdraw_model", leaving.id);
    session.Run("move_model", arriving.id, leaving.name.project);
    session.Run("move_aliases_to_newest", leaving.name.project, leaving.name.id);
  });
  ForgetAliasedCalls(leaving);
}

void ModelStore::ForgetAliasedCalls(const ModelRecord& model) {
  const std::scoped_lock lock(mutex_);
  aliased_calls_.erase(model.id);
}

void ModelStore::PurgeFromMemory() {
  const std::vector<std::int64_t> abandoned = Snapshot(database_).All(&Row::Integer, "doomed_models");
  for (const std::int64_t id : abandoned) {
    database_.InBatches([&](Session& session, std::int64_t rows) {
      session.Run("purge_imported_thumbnails", id, rows);
      for (const char* statement : {"purge_imported_rankings", "purge_kept_features", "purge_classes"}) {
        if (session.Run(statement, id, rows) > 0) return true;
      }
      session.Run("purge_model", id);
      return false;
    });
  }
  database_.ReleaseSpace();
}

}  // namespace hack
