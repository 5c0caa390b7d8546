#include "server/store/import_store.h"

#include "server/results/json.h"
#include "server/store/columns.h"
#include "server/store/upkeep.h"

namespace hack {

ImportStore::ImportStore(Database& database, Upkeep& upkeep) : database_(database), upkeep_(upkeep) {
  database_.CommitUsingReserve([](Session& session) { session.Run("hide_imports"); });
}

std::int64_t ImportStore::Begin(const ModelRecord& model) {
  Session session(database_);
  const std::int64_t id = session.One(&Row::Integer, "begin_import", model.name.project, model.name.id,
                                      model.dataset.id, model.dataset.version, ToJson(model.settings));
  session.Commit();
  return id;
}

void ImportStore::AddClass(std::int64_t id, std::size_t number, const StoredClass& added) {
  Session session(database_);
  session.Run("import_class", id, number, added.name, added.norms.size(), added.threshold,
              ToJson(added.saved.rivals), Blob(added.saved.mean), Blob(added.norms),
              Blob(added.saved.weights), Blob(added.saved.bank));
  session.Commit();
}

void ImportStore::AddImages(std::int64_t id, std::size_t class_number, std::size_t earlier,
                            std::span<const CarriedImage> images) {
  Session session(database_);
  std::size_t ordinal = (class_number << 32) + earlier;
  for (const auto& [image, thumbnail, input, is_settled] : images) {
    const std::optional<Blob> none;
    const std::optional<Blob> input_hash = input ? std::optional(Blob(input->input_hash)) : none;
    session.Run("add_ranking_row", id, ++ordinal, image.path,
                input ? std::optional(Blob(input->file_hash)) : none, input_hash, input_hash,
                AddThumbnail(session, thumbnail), image.results.norm, EncodeResults(image.results),
                is_settled);
    if (input) session.Run("keep_features", id, ordinal, Blob(input->features), Blob(input->sketch));
  }
  session.Commit();
}

void ImportStore::AddCopies(std::int64_t id, std::span<const CopyLink> links) {
  Session session(database_);
  for (const auto& [copy, leader, kind] : links)
    session.Run("add_copy", id, Blob(copy), Blob(leader), 0, NameOf(kind));
  session.Commit();
}

void ImportStore::AddSkips(std::int64_t id, std::span<const SkipRecord> skips) {
  Session session(database_);
  for (const SkipRecord& skip : skips) session.Run("import_skip", id, skip.path, skip.reason);
  session.Commit();
}

std::int64_t ImportStore::Publish(std::int64_t id, const ResourceName& name) {
  Session session(database_);
  const std::int64_t version =
      name.version ? *name.version
                   : session.One(&Row::Integer, "next_version", name.project, kModels, name.id);
  SummariseRanking(session, id);
  session.Run("publish_draft", id, version, Now());
  session.Commit();
  return version;
}

void ImportStore::Abandon(std::int64_t id) {
  database_.CommitUsingReserve([&](Session& session) { session.Run("hide_model", id); });
  upkeep_.Sweep();
}

}  // namespace hack
