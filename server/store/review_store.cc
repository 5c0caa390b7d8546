#include "server/store/review_store.h"

#include <algorithm>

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

void ReviewStore::SaveSuggestions(const Draft& draft, const DraftClass& reviewed,
                                  std::span<const NewSuggestion> suggestions) {
  Session session(database_);
  for (const NewSuggestion& suggestion : suggestions) {
    session.Run("suggest", draft.id, reviewed.number, Blob(suggestion.input_hash), suggestion.class_number,
                suggestion.margin);
  }
  session.Run("mark_reviewed", draft.id, reviewed.number);
  session.Commit();
}

}  // namespace hack
