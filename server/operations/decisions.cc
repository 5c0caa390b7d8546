#include <fmt/format.h>

#include "server/operations/listed_model.h"
#include "server/operations/operations.h"
#include "server/operations/paging.h"
#include "server/operations/requests.h"
#include "server/operations/review_messages.h"
#include "server/review/cleaning.h"

namespace hack::operations {
namespace {

constexpr int kMostDecisions = 100'000;
constexpr int kMostChanges = 2000;

ModelRecord ReviewedModel(const Backend& backend, const std::string& name) {
  return backend.store.models().Get(NameIn(kModels, name));
}

void CheckDecision(const v1::NewDecision& decision, const Limits& limits) {
  if (!decision.has_id() && !decision.has_key())
    throw Error(ErrorCode::kInvalid, "a decision has neither the id nor the key of an image");
  const auto require = [&](bool holds, std::string_view fault) {
    if (holds) return;
    const std::string image =
        decision.has_id() ? fmt::format("'{}'", decision.id()) : fmt::format("the key {}", decision.key());
    throw Error(ErrorCode::kInvalid, fmt::format("the decision on {} {}", image, fault));
  };
  const bool relabels = decision.verdict() == v1::VERDICT_RELABEL;
  require(v1::Verdict_IsValid(decision.verdict()), "is not to keep, drop or relabel");
  require(!relabels || !decision.new_class().empty(), "is to relabel it, and names no class");
  require(relabels || decision.new_class().empty(), "names a class, which only a relabel takes");
  require(decision.if_revision() >= 0, "asks for a negative revision");
  limits.CheckName(decision.new_class());
}

void CheckDecisions(const v1::DecideRequest& request, const Limits& limits) {
  const int most = request.with_changes() ? kMostChanges : kMostDecisions;
  if (request.decisions_size() > most) {
    throw Error(ErrorCode::kInvalid, fmt::format("a request{} holds at most {} decisions, not {}",
                                                 request.with_changes() ? " for the changes" : "", most,
                                                 request.decisions_size()));
  }
  for (const v1::NewDecision& decision : request.decisions()) CheckDecision(decision, limits);
}

std::vector<std::int64_t> NarrowedToClass(const std::vector<std::int64_t>& ids, const std::string& class_name,
                                          Store& store, const ModelRecord& model) {
  if (ids.size() == 1 || class_name.empty()) return ids;
  const std::vector<ImageRecord> images = store.models().Images(model.id, ids);
  const auto named = std::ranges::find(images, class_name, &ImageRecord::class_name);
  return named == images.end() ? ids : std::vector{named->id};
}

// One for each image that a decision names.
std::vector<WantedDecision> WantedDecisionsOf(const v1::DecideRequest& request, Store& store,
                                              const ModelRecord& model) {
  std::vector<std::string> paths;
  for (const v1::NewDecision& decision : request.decisions()) {
    if (decision.has_id()) paths.push_back(decision.id());
  }
  const std::vector<std::vector<std::int64_t>> ids_at_paths = store.lists().IdsAt(model, paths);
  if (const auto unknown = std::ranges::find(ids_at_paths, std::vector<std::int64_t>());
      unknown != ids_at_paths.end()) {
    const auto others = std::ranges::count(unknown + 1, ids_at_paths.end(), *unknown);
    throw Error(
        ErrorCode::kNotFound,
        fmt::format("model '{}' has no image '{}'{}; a path must be as `hackctl ranking {}` shows it{}",
                    model.name.Short(), paths[unknown - ids_at_paths.begin()],
                    others > 0 ? fmt::format(", nor {} more of these", others) : "", model.name.Short(),
                    model.settings.used_decisions
                        ? ". This version was trained with decisions, so it lacks what was dropped by then: "
                          "name the version that you reviewed"
                        : ""));
  }
  std::vector<WantedDecision> wanted;
  auto next_ids = ids_at_paths.begin();
  for (const v1::NewDecision& decision : request.decisions()) {
    const std::vector<std::int64_t> ids =
        decision.has_id() ? NarrowedToClass(*next_ids++, decision.class_name(), store, model)
                          : std::vector{decision.key()};
    for (const std::int64_t id : ids) {
      wanted.push_back({id, static_cast<DecisionKind>(decision.verdict()), decision.new_class(),
                        decision.has_if_revision() ? std::optional(decision.if_revision()) : std::nullopt});
    }
  }
  return wanted;
}

v1::CleanedImage CleanedMessage(const ImageRecord& image, const Fate& fate) {
  v1::CleanedImage message;
  message.set_id(image.path);
  message.set_class_name(image.class_name);
  message.set_verdict(static_cast<v1::Verdict>(fate.kind));
  message.set_new_class(fate.new_class);
  if (fate.accepted) message.set_accepted(NameOf(*fate.accepted));
  return message;
}

}  // namespace

Reply Decide(const Backend& backend, const Origin& origin, const v1::DecideRequest& request,
             v1::DecideResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    CheckDecisions(request, backend.limits);
    const std::string author = AuthorOf(call.caller(), request.author(), backend.limits);
    const ModelRecord model = ReviewedModel(backend, request.model());
    const std::vector<WantedDecision> wanted = WantedDecisionsOf(request, backend.store, model);
    call.Check();
    const RecordedDecisions recorded = backend.store.decisions().Record(
        model, wanted, author,
        request.validate_only() ? DecisionStore::Commit::kNo : DecisionStore::Commit::kYes);
    response.set_model(model.name.In(kModels));
    response.set_recorded_count(std::ssize(recorded.changes));
    response.set_passed_over_count(recorded.passed_over_count);
    response.set_replaced_count(std::ranges::count_if(recorded.changes, [](const auto& change) {
      const auto& [before, after] = change;
      return before.kind != DecisionKind::kNone &&
             (before.kind != after.kind || before.new_class != after.new_class);
    }));
    if (!request.with_changes()) return;
    for (const auto& [before, after] : recorded.changes) {
      v1::DecisionChange& change = *response.add_changes();
      if (before.kind != DecisionKind::kNone) *change.mutable_before() = DecisionMessage(before);
      *change.mutable_after() = DecisionMessage(after);
    }
  });
}

Reply ListDecisions(const Backend& backend, const Origin& origin, const v1::ListDecisionsRequest& request,
                    v1::ListDecisionsResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    if (request.after_revision() < 0) throw Error(ErrorCode::kInvalid, "a revision is a number from 0 up");
    const ModelRecord model = ListedModel(backend, request);
    const std::optional<std::int64_t> after_revision =
        request.has_after_revision() ? std::optional(request.after_revision()) : std::nullopt;
    const auto fetch = [&](Page page) { return backend.store.decisions().List(model, after_revision, page); };
    response.set_next_page_token(
        FillPage(request, model.id, response.mutable_decisions(), fetch, DecisionMessage));
  });
}

Reply GetReviewProgress(const Backend& backend, const Origin& origin,
                        const v1::GetReviewProgressRequest& request,
                        v1::GetReviewProgressResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    const ModelRecord model = ReviewedModel(backend, request.model());
    const ReviewTally tally = backend.store.decisions().Tally(model);
    response.set_model(model.name.In(kModels));
    response.set_revision(tally.revision);
    response.set_kept_count(tally.kept_count);
    response.set_dropped_count(tally.dropped_count);
    response.set_relabelled_count(tally.relabelled_count);
    const auto add = [&](std::string_view name) {
      const auto list = tally.lists.find(name);
      if (list == tally.lists.end()) return;
      v1::ListProgress& added = *response.add_lists();
      added.set_list(name);
      added.set_image_count(list->second.image_count);
      added.set_decided_count(list->second.decided_count);
    };
    add(kOutlierList);
    add(kAnyFinding);
    for (const Finding finding : kFindings) add(NameOf(finding));
  });
}

Reply ApplyDecisions(const Backend& backend, const Origin& origin, const v1::ApplyDecisionsRequest& request,
                     const ResponseStream<v1::ApplyDecisionsResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    // A client that resumes skips the parts that it has, so a decision meanwhile must not move their ends.
    constexpr int kImagesAtOnce = 256;
    const std::set<Finding> accepted =
        AcceptedFindings(std::vector<std::string>(request.accept().begin(), request.accept().end()));
    v1::ApplyDecisionsResponse part;
    const auto add = [&](const ImageRecord& image, const Fate& fate) {
      if (part.images_size() == kImagesAtOnce) Send(responses, std::exchange(part, {}));
      *part.add_images() = CleanedMessage(image, fate);
    };
    const HeldModel model = backend.store.models().Hold(NameIn(kModels, request.model()));
    ForEachFate(backend.store, model.record, accepted, [&] { call.Check(); }, add);
    Send(responses, part);
  });
}

}  // namespace hack::operations
