#include <fmt/format.h>

#include "server/operations/listed_model.h"
#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/review_messages.h"

namespace hack::operations {
namespace {

std::vector<DecisionKind> DecisionKindsOf(const std::string& word) {
  if (word.empty()) return {};
  if (word == "undecided") return {DecisionKind::kNone};
  if (word == "decided") return {DecisionKind::kKeep, DecisionKind::kDrop, DecisionKind::kRelabel};
  if (word == "keep") return {DecisionKind::kKeep};
  if (word == "drop") return {DecisionKind::kDrop};
  if (word == "relabel") return {DecisionKind::kRelabel};
  throw Error(
      ErrorCode::kInvalid,
      fmt::format("there is no decision '{}'; choose from: undecided decided keep drop relabel", word));
}

void CheckListName(const std::string& list) {
  if (list.empty() || list == kAnyFinding || list == kOutlierList) return;
  try {
    ParseFinding(list);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("{} {} {}", error.what(), kAnyFinding, kOutlierList));
  }
}

ListQuery ListQueryOf(const v1::BrowseImagesRequest& request, const ModelRecord& model,
                      const Limits& limits) {
  CheckListName(request.list());
  limits.CheckPath(request.search());
  RequireOfRequest(!request.typical_first() || request.list().empty(),
                   "only the list of every image can have the typical ones first");
  ListQuery query{.list = request.list(),
                  .class_name = request.class_name(),
                  .search = request.search(),
                  .decisions = DecisionKindsOf(request.decision()),
                  .typical_first = request.typical_first(),
                  .with_total = request.with_total()};
  if (request.has_min_norm()) query.min_norm = CheckedThreshold(request.min_norm());
  if (request.has_max_label_quality()) {
    RequireOfRequest(request.max_label_quality() >= 0 && request.max_label_quality() <= 1,
                     "a label quality is a number from 0 to 1");
    query.max_label_quality = request.max_label_quality();
  }
  if (request.has_group()) {
    RequireOfRequest(request.group() >= 1, "groups are numbered from 1");
    query.group = request.group();
  }
  if (request.has_kind()) {
    RequireOfRequest(model.settings.training.encoder.unlabelled,
                     "only a model that was trained with --unlabelled has kinds; this one has classes");
    RequireOfRequest(request.kind() >= 1, "kinds are numbered from 1");
    query.kind = request.kind();
  }
  return query;
}

struct BrowsedImage {
  std::int64_t id = 0;
  v1::ReviewImage message;
};

}  // namespace

Reply BrowseImages(const Backend& backend, const Origin& origin, const v1::BrowseImagesRequest& request,
                   v1::BrowseImagesResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    Store& store = backend.store;
    const ModelRecord model = ListedModel(backend, request);
    const ListQuery query = ListQueryOf(request, model, backend.limits);
    const auto fetch = [&](Page page) {
      const ListPage found = store.lists().Browse(model, query, page, [&] { call.Check(); });
      if (found.total) response.set_total_size(*found.total);
      std::vector<ImageRecord> images = store.models().Images(model.id, found.image_ids);
      if (query.list == kOutlierList && query.min_norm) {
        for (ImageRecord& image : images) image.threshold = query.min_norm;
      }
      std::vector<BrowsedImage> browsed;
      for (v1::ReviewImage& message : ReviewMessages(store, model, images))
        browsed.push_back({message.key(), std::move(message)});
      return browsed;
    };
    const auto convert = [](const BrowsedImage& image) { return image.message; };
    response.set_next_page_token(FillPage(request, model.id, response.mutable_images(), fetch, convert));
  });
}

}  // namespace hack::operations
