#include "server/store/review_store.h"

#include <algorithm>

#include "server/results/json.h"
#include "server/store/columns.h"

namespace hack {

std::vector<PictureCode> ReviewStore::Pictures(const Draft& draft) {
  const auto read = [](Row& row) {
    return PictureCode{row.Integer(), static_cast<std::uint64_t>(row.Integer())};
  };
  return Session(database_).All(read, "picture_codes", draft.dataset_id, draft.settings.preprocessing);
}

Signature ReviewStore::SignatureOf(const PictureCode& picture) {
  const std::vector<std::uint8_t> bytes =
      Session(database_).One(&Row::Array<std::uint8_t>, "signature", picture.feature_id);
  Signature signature{};
  if (bytes.size() != signature.size())
    throw Error(ErrorCode::kCorrupt, "the store holds a damaged signature");
  std::ranges::copy(bytes, signature.begin());
  return signature;
}

void ReviewStore::SaveNearCopies(const Draft& draft, std::span<const PictureCode> pictures,
                                 std::span<const std::size_t> leaders) {
  Session session(database_);
  session.Run("clear_near_copies", draft.id);
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    if (leaders[i] != i)
      session.Run("add_near_copy", draft.id, pictures[i].feature_id, pictures[leaders[i]].feature_id);
  }
  session.Commit();
}

std::vector<DraftClass> ReviewStore::Unreviewed(const Draft& draft) {
  return Session(database_).All(ReadDraftClass, "unreviewed_classes", draft.id);
}

void ReviewStore::SaveReview(const Draft& draft, const DraftClass& reviewed,
                             std::span<const InputResults> found) {
  Session session(database_);
  for (const auto& [input_hash, results] : found)
    session.Run("add_results", draft.id, reviewed.number, Blob(input_hash), EncodeResults(results));
  session.Run("mark_reviewed", draft.id, reviewed.number);
  session.Commit();
}

void ReviewStore::ChangeCopies(const Draft& draft, const std::function<void(std::span<Copy>)>& change) {
  std::vector<InputHash> pictures;
  std::vector<std::int64_t> ordinals;
  const auto read = [&](Row& row) {
    pictures.push_back(row.Hash());
    ordinals.push_back(row.Integer());
    Copy copy{.path = row.Text(), .input_hash = row.Hash(), .results = DecodeResults(row.Text())};
    copy.is_leader = copy.input_hash == pictures.back();
    return copy;
  };
  Session session(database_);
  std::vector<Copy> copies = session.All(read, "copies", draft.id);
  for (auto begin = pictures.begin(); begin != pictures.end();) {
    const auto end = std::upper_bound(begin, pictures.end(), *begin);
    change(std::span(copies).subspan(begin - pictures.begin(), end - begin));
    begin = end;
  }
  for (std::size_t i = 0; i < copies.size(); ++i)
    session.Run("set_results", draft.id, ordinals[i], EncodeResults(copies[i].results));
  session.Commit();
}

}  // namespace hack
