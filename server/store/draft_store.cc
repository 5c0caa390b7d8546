#include "server/store/draft_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/analysis/ranking.h"
#include "proto/wire/digest.h"
#include "server/results/json.h"
#include "server/store/columns.h"
#include "server/store/compact_row.h"
#include "server/store/decided_dataset.h"

namespace hack {
namespace {

constexpr int kPoolSize = 512;

Features ReadRows(Session&& session, const Draft& draft, std::string_view statement,
                  const auto&... arguments) {
  const auto read = [](Row& row) { return std::pair{row.Hash(), row.Array<std::uint8_t>()}; };
  Features rows(draft.settings.training.encoder.RowShape());
  for (const auto& [hash, row] : session.All(read, statement, draft.id, arguments...)) rows.Append(hash, row);
  return rows;
}

auto DraftReader(const JobRecord& job) {
  return [&job](Row& row) {
    return Draft{row.Integer(), job.dataset_id, ReadModelSettings(row), row.Integer() != 0};
  };
}

struct ClassImage {
  std::string path;
  Digest file_hash;
  InputHash input_hash;
  InputHash trained_hash;
  std::optional<std::int64_t> thumbnail_id;
  Settled settled = Settled::kNo;
  std::size_t input = 0;  // its place among the class's distinct inputs
};

std::vector<ClassImage> ImagesOf(Session& session, const Draft& draft, const DraftClass& trained) {
  const auto read = [](Row& row) {
    return ClassImage{row.Text(), row.Hash(),         row.Hash(),
                      row.Hash(), row.MaybeInteger(), static_cast<Settled>(row.Integer())};
  };
  std::vector<ClassImage> images = session.All(
      read, "class_images", draft.dataset_id, trained.name, draft.settings.preprocessing, draft.id,
      draft.settings.merge_near_copies, draft.settings.training.encoder.unlabelled, trained.number);
  for (std::size_t i = 1; i < images.size(); ++i) {
    images[i].input = images[i - 1].input + (images[i].trained_hash == images[i - 1].trained_hash ? 0 : 1);
  }
  return images;
}

}  // namespace

std::optional<Draft> DraftStore::Find(const JobRecord& job) {
  return Snapshot(database_).Find(DraftReader(job), "draft_of_job", job.id);
}

Draft DraftStore::Create(const JobRecord& job, const ModelSettings& settings) {
  Session session(database_);
  std::optional<Draft> draft = session.Find(DraftReader(job), "create_draft", job.id, ToJson(settings));
  if (!draft) throw Error(ErrorCode::kConflict, "the job has ended");
  session.Commit();
  return std::move(*draft);
}

std::int64_t DraftStore::StartPlan(const Draft& draft) {
  Session session(database_);
  for (const char* clear : {"clear_draft_classes", "clear_draft_inputs", "clear_draft_skips"})
    session.Run(clear, draft.id);
  const std::int64_t skipped =
      session.Run("collect_skips", draft.id, draft.dataset_id, draft.settings.preprocessing);
  session.Commit();
  return skipped;
}

std::size_t DraftStore::CollectInputs(const Draft& draft, std::size_t number, const std::string& name) {
  Session session(database_);
  const std::size_t count =
      session.Run("collect_inputs", draft.id, number, draft.dataset_id, name, draft.settings.preprocessing,
                  draft.settings.merge_near_copies, draft.settings.training.encoder.unlabelled);
  session.Commit();
  return count;
}

void DraftStore::AddClass(const Draft& draft, const DraftClass& added, bool wanted,
                          std::span<const float> mean, std::string_view bank) {
  Session session(database_);
  session.Run("add_draft_class", draft.id, added.number, added.name, wanted, added.distinct_count, Blob(mean),
              Blob(bank));
  session.Commit();
}

void DraftStore::FinishPlan(const Draft& draft, std::span<const DraftClass> wanted) {
  Session session(database_);
  for (const DraftClass& planned : wanted)
    session.Run("set_rivals", draft.id, planned.number, ToJson(planned.rivals));
  session.Run("drop_unused_banks", draft.id);
  session.Run("mark_planned", draft.id);
  session.Commit();
}

Features DraftStore::ReadInputs(const Draft& draft, std::size_t number, const std::optional<InputHash>& after,
                                std::size_t count, std::optional<double> beyond_norm) {
  const std::optional<Blob> cursor = after ? std::optional(Blob(*after)) : std::nullopt;
  return ReadRows(Snapshot(database_), draft, "read_inputs", number, cursor, count, beyond_norm);
}

std::vector<StoredFile> DraftStore::FilesToSpoil(const Draft& draft) {
  Session session(database_);
  session.Run("clear_pool", draft.id);
  session.Run("choose_pool", draft.id, kPoolSize);
  session.Commit();
  return session.All(ReadStoredFile, "files_to_spoil", draft.id, draft.SpoiledPreprocessing());
}

void DraftStore::CollectSpoiled(const Draft& draft) {
  Session session(database_);
  session.Run("point_pool_at_spoiled", draft.id, draft.SpoiledPreprocessing());
  session.Commit();
}

Features DraftStore::ReadSpoiled(const Draft& draft) {
  return ReadRows(Snapshot(database_), draft, "read_pool");
}

std::vector<DraftClass> DraftStore::Untrained(const Draft& draft) {
  return Snapshot(database_).All(ReadDraftClass, "untrained_classes", draft.id);
}

void DraftStore::SaveCheckpoint(const Draft& draft, const DraftClass& trained, std::string_view checkpoint) {
  Session session(database_);
  session.Run("save_checkpoint", draft.id, trained.number, Blob(checkpoint));
  session.Commit();
}

std::string DraftStore::ReadCheckpoint(const Draft& draft, const DraftClass& trained) {
  return Snapshot(database_).Find(&Row::Text, "read_checkpoint", draft.id, trained.number).value_or("");
}

void DraftStore::SaveClass(const Draft& draft, const DraftClass& trained, const FittedClass& fitted) {
  if (fitted.results.size() != trained.distinct_count)
    throw Error(ErrorCode::kInvalid, "a trained class needs results for each of its inputs");
  const Percentiles percentiles(NormsOf(fitted.results));
  std::vector<std::string> encoded(fitted.results.size());
  std::ranges::transform(fitted.results, encoded.begin(), EncodeResults);

  Session session(database_);
  if (session.Run("save_class", draft.id, trained.number, Blob(fitted.weights), Blob(percentiles.norms()),
                  fitted.outlier_threshold) == 0) {
    return;
  }
  for (const char* drop : {"drop_checkpoint", "drop_patches"}) session.Run(drop, draft.id, trained.number);
  std::vector<ClassImage> images = ImagesOf(session, draft, trained);
  std::ranges::stable_sort(images, {},
                           [&](const ClassImage& image) { return fitted.results.at(image.input).rank; });
  std::size_t ordinal = trained.number << 32;
  for (const ClassImage& image : images) {
    const Results& results = fitted.results.at(image.input);
    session.Run(
        "add_ranking_row", draft.id, ++ordinal, image.path, Blob(image.file_hash), Blob(image.input_hash),
        Blob(image.trained_hash), image.thumbnail_id, results.norm,
        image.settled == Settled::kNo ? encoded[image.input] : EncodeResults(WithoutFindings(results)),
        static_cast<int>(image.settled));
  }
  session.Commit();
}

// The store is free for others while the rows are made compact.
bool DraftStore::KeepSomeFeatures(const Draft& draft) {
  const FeatureShape shape = draft.settings.training.encoder.RowShape();
  const auto read = [](Row& row) { return std::tuple{row.Integer(), row.Array<std::uint8_t>(), row.Text()}; };
  const auto rows = Snapshot(database_).All(read, "features_to_keep", draft.id, draft.settings.preprocessing,
                                            RowsInABatch(shape));
  if (rows.empty()) return false;
  std::vector<std::string> compact(rows.size());
  std::ranges::transform(rows, compact.begin(),
                         [&](const auto& row) { return CompactRow(shape, std::get<1>(row)); });
  std::vector<std::string> sketches(rows.size());
  std::ranges::transform(rows, sketches.begin(), [](const auto& row) {
    return std::get<2>(row).empty() ? "" : PackSketch(SketchOf(SignatureIn(std::get<2>(row))));
  });
  Session session(database_);
  for (std::size_t i = 0; i < rows.size(); ++i)
    session.Run("keep_features", draft.id, std::get<0>(rows[i]), Blob(compact[i]), Blob(sketches[i]));
  session.Commit();
  return true;
}

std::optional<std::int64_t> DraftStore::Publish(const Draft& draft, const JobRecord& job) {
  Session session(database_);
  const std::int64_t version = session.One(&Row::Integer, "next_version", job.project, kModels, job.model.id);
  if (session.Run("end_job", job.id, "succeeded", "", Now(), version) == 0) return std::nullopt;
  SummariseRanking(session, draft.id);
  session.Run("publish_draft", draft.id, version, Now());
  session.Run("clear_draft_inputs", draft.id);
  session.Run("add_log", job.id, Now(), static_cast<int>(Severity::kDetail),
              fmt::format("finished model {}@{}", job.model.id, version));
  session.Commit();
  return version;
}

}  // namespace hack
