#include "server/store/copy_store.h"

#include <algorithm>

#include "server/results/json.h"
#include "server/store/columns.h"
#include "server/store/decided_dataset.h"

namespace hack {

std::vector<StoredPicture> CopyStore::Pictures(const Draft& draft) {
  if (draft.settings.training.encoder.InputShape().IsVector()) return {};
  const auto read = [](Row& row) {
    return StoredPicture{row.Integer(), row.Hash(), row.Integer(), SketchOf(SignatureIn(row.Text()))};
  };
  return Snapshot(database_).All(read, "pictures", draft.dataset_id, draft.settings.preprocessing);
}

Features CopyStore::Rows(const Draft& draft, std::span<const StoredPicture> pictures) {
  Features rows(draft.settings.training.encoder.RowShape());
  Snapshot session(database_);
  for (const StoredPicture& picture : pictures)
    rows.Append(picture.hash, session.One(&Row::Array<std::uint8_t>, "picture_row", picture.id));
  return rows;
}

std::vector<std::string> CopyStore::Thumbnails(const Draft& draft, std::span<const std::int64_t> ids) {
  Snapshot session(database_);
  std::vector<std::string> thumbnails(ids.size());
  std::ranges::transform(ids, thumbnails.begin(), [&](std::int64_t id) {
    return session.Find(&Row::Text, "picture_thumbnail", draft.dataset_id, id).value_or("");
  });
  return thumbnails;
}

void CopyStore::Save(const Draft& draft, std::span<const StoredPicture> pictures,
                     std::span<const CopyLink> links) {
  Session session(database_);
  session.Run("clear_copies", draft.id);
  for (const auto& [copy, leader, kind] : links) {
    const auto found = std::ranges::lower_bound(pictures, leader, {}, &StoredPicture::hash);
    if (found == pictures.end() || found->hash != leader)
      throw Error(ErrorCode::kInvalid, "a copy's leader is not in the data set");
    session.Run("add_copy", draft.id, Blob(copy), Blob(leader), found->id, NameOf(kind));
  }
  session.Commit();
}

Leaders CopyStore::LeadersOf(std::int64_t model_id) {
  Leaders leaders;
  for (const CopyLink& link : Snapshot(database_).All(ReadCopyLink, "list_copies", model_id))
    leaders.emplace_hint(leaders.end(), link.copy, link.leader);
  return leaders;
}

void CopyStore::ChangeCopies(const Draft& draft, const std::function<void(std::span<Copy>)>& change) {
  std::vector<InputHash> pictures;
  std::vector<std::int64_t> ordinals;
  std::vector<Settled> settled;
  const auto read = [&](Row& row) {
    pictures.push_back(row.Hash());
    ordinals.push_back(row.Integer());
    settled.push_back(static_cast<Settled>(row.Integer()));
    return Copy{row.Text(), row.Hash(), ParseCopyKind(row.Text()), DecodeResults(row.Text())};
  };
  Session session(database_);
  std::vector<Copy> copies = session.All(read, "copied_rows", draft.id);
  for (auto begin = pictures.begin(); begin != pictures.end();) {
    const auto end = std::upper_bound(begin, pictures.end(), *begin);
    const std::span<Copy> group = std::span(copies).subspan(begin - pictures.begin(), end - begin);
    change(group);
    SpareSettledCopies(group, std::span(settled).subspan(begin - pictures.begin(), group.size()));
    begin = end;
  }
  for (std::size_t i = 0; i < copies.size(); ++i)
    session.Run("set_results", draft.id, ordinals[i], EncodeResults(copies[i].results));
  session.Commit();
}

bool CopyStore::KeepsInputs(std::int64_t model_id) {
  return Snapshot(database_).One(&Row::Integer, "keeps_inputs", model_id) != 0;
}

std::vector<KeptSketch> CopyStore::Sketches(std::int64_t model_id, Page page, bool with_features) {
  const auto read = [](Row& row) { return KeptSketch{row.Integer(), UnpackSketch(row.Text()), row.Text()}; };
  return Snapshot(database_).All(read, "kept_sketches", model_id, page.after, page.size, with_features);
}

std::optional<TrainingImage> CopyStore::WithInput(std::int64_t model_id, const InputHash& hash) {
  const auto read = [](Row& row) { return TrainingImage{row.Text(), row.Hash()}; };
  return Snapshot(database_).Find(read, "row_with_input", model_id, Blob(hash));
}

std::optional<TrainingImage> CopyStore::At(std::int64_t model_id, std::int64_t ordinal) {
  const auto read = [](Row& row) { return TrainingImage{row.Text(), row.Hash(), row.Text()}; };
  return Snapshot(database_).Find(read, "row_with_thumbnail", model_id, ordinal);
}

}  // namespace hack
