#include <fmt/format.h>

#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"
#include "server/viewing/model_diff.h"

namespace hack::operations {
namespace {

v1::DiffModelsResponse ChangesMessage(ModelStore& models, const ModelRecord& earlier,
                                      const ModelRecord& later, std::span<const RowChange> changes) {
  const auto row = [&](const ModelRecord& model, std::int64_t id) {
    return ToMessage(models.Images(model.id, {&id, 1}).front(), std::nullopt);
  };
  v1::DiffModelsResponse message;
  for (const RowChange& change : changes) {
    v1::ImageChange& added = *message.add_changes();
    added.set_changes(WordsOf(change));
    if (change.before != 0) *added.mutable_before() = row(earlier, change.before);
    if (change.after != 0) *added.mutable_after() = row(later, change.after);
  }
  return message;
}

}  // namespace

Reply DiffModels(const Backend& backend, const Origin& origin, const v1::DiffModelsRequest& request,
                 const ResponseStream<v1::DiffModelsResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    constexpr std::size_t kChangesAtOnce = 128;
    const ResourceName name = NameIn(kModels, request.model());
    const ResourceName other_name = NameIn(kModels, request.other_model());
    // The gate has let the caller into the first one's project only.
    if (other_name.project != name.project) {
      throw Error(
          ErrorCode::kInvalid,
          fmt::format("both models must be in one project, and these are in '{}' and '{}'; export one "
                      "and import it into the other's",
                      name.project, other_name.project));
    }
    ModelStore& models = backend.store.models();
    const HeldModel earlier = models.Hold(name);
    const HeldModel later = models.Hold(other_name);
    const std::vector<RowChange> changes =
        DiffRankings(backend.store.pictures(), earlier.record, later.record, [&] { call.Check(); });
    for (std::size_t first = 0; first < changes.size(); first += kChangesAtOnce) {
      call.Check();
      const auto part = std::span(changes).subspan(first, std::min(kChangesAtOnce, changes.size() - first));
      Send(responses, ChangesMessage(models, earlier.record, later.record, part));
    }
  });
}

}  // namespace hack::operations
