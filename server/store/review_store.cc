#include "server/store/review_store.h"

#include "server/results/json.h"
#include "server/store/columns.h"

namespace hack {

std::vector<DraftClass> ReviewStore::Unreviewed(const Draft& draft) {
  return Snapshot(database_).All(ReadDraftClass, "unreviewed_classes", draft.id);
}

void ReviewStore::SaveReview(const Draft& draft, const DraftClass& reviewed,
                             std::span<const InputResults> found) {
  Session session(database_);
  for (const auto& [input_hash, results] : found)
    session.Run("add_results", draft.id, reviewed.number, Blob(input_hash), EncodeResults(results));
  session.Run("mark_reviewed", draft.id, reviewed.number);
  session.Commit();
}

}  // namespace hack
