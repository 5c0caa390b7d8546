#include <fmt/format.h>

#include "core/analysis/subsets.h"
#include "server/operations/boxes.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"
#include "server/review/cleaning.h"
#include "server/viewing/candidate_pool.h"
#include "server/viewing/known_images.h"

namespace hack::operations {
namespace {

void RequireOneAmount(const v1::SelectImagesRequest& request) {
  RequireOfRequest(request.count() >= 0, "the count is at least 1");
  RequireOfRequest(request.count() == 0 || request.fraction() == 0,
                   "give a fraction or a count, and not both");
  RequireOfRequest(request.count() > 0 || request.fraction() != 0,
                   "the fraction is above 0, and at most 1; or give a count in its place");
  RequireOfRequest(request.fraction() >= 0 && request.fraction() <= 1,
                   "the fraction is above 0, and at most 1; a number of images is a count");
}

// The share that each class gives.
std::vector<double> FractionsOf(const v1::SelectImagesRequest& request,
                                std::span<const ModelClassRecord> classes, const Fates& decided) {
  std::vector<double> fractions(classes.size(), request.fraction());
  if (request.count() == 0) return fractions;
  std::vector<std::int64_t> sizes(classes.size());
  std::ranges::transform(classes, sizes.begin(), [&](const ModelClassRecord& listed) {
    return listed.image_count -
           std::count_if(decided.lower_bound(RowId(listed, 0)),
                         decided.lower_bound(RowId(listed, listed.image_count)),
                         [](const auto& entry) { return entry.second.kind == DecisionKind::kDrop; });
  });
  std::ranges::transform(ShareOut(sizes, request.count()), sizes, fractions.begin(),
                         [](std::int64_t share, std::int64_t size) {
                           return size > 0 ? static_cast<double>(share) / static_cast<double>(size) : 0;
                         });
  return fractions;
}

// Without the dropped ones, and with the relabelled ones under their new classes.
std::vector<ImageRecord> AsDecided(std::vector<ImageRecord> images, const Fates& decided) {
  std::vector<ImageRecord> staying;
  for (ImageRecord& image : images) {
    const auto found = decided.find(image.id);
    const DecisionKind kind = found == decided.end() ? DecisionKind::kNone : found->second.kind;
    if (kind == DecisionKind::kRelabel) image.class_name = found->second.new_class;
    if (kind != DecisionKind::kDrop) staying.push_back(std::move(image));
  }
  return staying;
}

void SendSubset(std::span<const ImageRecord> images, std::span<const std::size_t> chosen,
                const ResponseStream<v1::SelectImagesResponse>& responses) {
  constexpr int kRowsAtOnce = 256;
  v1::SelectImagesResponse part;
  for (const std::size_t place : chosen) {
    if (part.images_size() == kRowsAtOnce) Send(responses, std::exchange(part, {}));
    *part.add_images() = ToMessage(images[place], std::nullopt);
  }
  Send(responses, part);
}

// One call of SelectNewImages. It judges the inputs in batches of its own, so that not even the last digits
// of their features depend on how the caller divided them.
class NewImageSelection {
 public:
  NewImageSelection(const Backend& backend, Call& call, const v1::SelectNewImagesRequest& first,
                    v1::SelectNewImagesResponse& response)
      : backend_(backend),
        call_(call),
        response_(response),
        model_(backend.serving.Open(NameIn(kModels, first.model()))),
        pool_(model_->record().settings.training.encoder, first.count(), first.seed()) {}

  void Add(const v1::Input& input) {
    if (input.boxes_size() > 0) {
      return CutBoxes(backend_, call_, input, [&](const v1::Box& box, OrError<std::string> file) {
        if (const auto* const error = std::get_if<Error>(&file)) return Skip(box.id(), *error);
        Queue(box.id(), std::get<std::string>(std::move(file)));
      });
    }
    std::string file;
    try {
      file = FileOf(input, call_.roots(), backend_.limits);
    } catch (const Error& error) {
      return Skip(input.id(), error);
    }
    Queue(input.id(), std::move(file));
  }

  void Finish() {
    JudgeQueued();
    const ModelRecord& record = model_->record();
    const auto check = [&] { call_.Check(); };
    const KnownImages known = KnownImagesOf(backend_.store.models(), record, check);
    for (const ImageRecord& image : pool_.Choose(known, backend_.capacity.resources.cores, check))
      *response_.add_images() = ToMessage(image, std::nullopt);
    response_.set_model(record.name.In(kModels));
    response_.set_input_count(judged_count_ + response_.skipped_count());
    for (const Finding finding : kFindings) {
      const auto counted = pool_.passed_over().find(std::string(NameOf(finding)));
      if (counted == pool_.passed_over().end()) continue;
      v1::FindingCount& added = *response_.add_passed_over();
      added.set_finding(counted->first);
      added.set_image_count(counted->second);
    }
  }

 private:
  static constexpr std::size_t kQueriesAtOnce = 256;
  static constexpr std::size_t kQueuedBytes = 64 << 20;
  static constexpr int kSkipsListed = 100;

  void Skip(const std::string& id, const Error& error) {
    response_.set_skipped_count(response_.skipped_count() + 1);
    if (response_.skipped_files_size() == kSkipsListed) return;
    *response_.add_skipped_files() = SkipMessage({.path = id, .reason = error.what()});
  }

  void Queue(const std::string& id, std::string file) {
    try {
      backend_.limits.CheckPath(id);
    } catch (const Error& error) {
      return Skip(id, error);
    }
    bytes_ += file.size();
    ids_.push_back(id);
    queries_.emplace_back(Query{std::move(file)});
    if (queries_.size() == kQueriesAtOnce || bytes_ >= kQueuedBytes) JudgeQueued();
  }

  void JudgeQueued() {
    call_.Check();
    const NewImageJudge judge{backend_.serving, backend_.store.features(), backend_.limits,
                              backend_.capacity.resources.cores, [&] { return call_.IsWanted(); }};
    std::vector<OrError<NewImage>> answers = judge.Judge(*model_, queries_);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      if (auto* const image = std::get_if<NewImage>(&answers[i])) {
        image->record.path = std::move(ids_[i]);
        pool_.Offer(std::move(*image));
        ++judged_count_;
      } else {
        Skip(ids_[i], std::get<Error>(answers[i]));
      }
    }
    queries_.clear();
    ids_.clear();
    bytes_ = 0;
  }

  const Backend& backend_;
  Call& call_;
  v1::SelectNewImagesResponse& response_;
  std::shared_ptr<const ServedModel> model_;
  CandidatePool pool_;
  std::vector<OrError<Query>> queries_;
  std::vector<std::string> ids_;  // beside those
  std::size_t bytes_ = 0;
  std::int64_t judged_count_ = 0;
};

}  // namespace

Reply SelectImages(const Backend& backend, const Origin& origin, const v1::SelectImagesRequest& request,
                   const ResponseStream<v1::SelectImagesResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    RequireOneAmount(request);
    Strategy strategy = request.strategy().empty() ? Strategy::kBalanced : ParseStrategy(request.strategy());
    const HeldModel held = backend.store.models().Hold(NameIn(kModels, request.model()));
    const ModelRecord& model = held.record;
    if (strategy == Strategy::kBalanced && model.settings.training.encoder.edition == 1)
      strategy = Strategy::kFirstBalanced;
    const std::vector<ModelClassRecord> classes =
        backend.store.models().ClassOrAll(model, request.class_name());
    const Fates decided = DecidedFates(backend.store, model, [&] { call.Check(); });
    const std::vector<double> fractions = FractionsOf(request, classes, decided);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      if (fractions[i] == 0) continue;
      call.Check();
      const std::vector<ImageRecord> images =
          AsDecided(backend.store.models().WholeClass(model, classes[i].name), decided);
      if (images.empty()) continue;
      std::vector<Results> candidates(images.size());
      std::ranges::transform(images, candidates.begin(), &ImageRecord::results);
      Generator generator(request.seed(), classes[i].name);
      SendSubset(images, SelectSubset(candidates, fractions[i], strategy, generator), responses);
    }
  });
}

Reply SelectNewImages(const Backend& backend, const Origin& origin,
                      const RequestStream<v1::SelectNewImagesRequest>& requests,
                      v1::SelectNewImagesResponse& response) {
  return backend.gate.ServeStream<v1::SelectNewImagesRequest>(origin, Role::kUser, [&](Call& call) {
    constexpr std::int64_t kMostChosen = 10'000;
    v1::SelectNewImagesRequest request;
    const auto read = [&] {
      const bool has_more = backend.activity.Resting([&] { return call.Read(requests, request); });
      if (backend.activity.stopping()) throw Error(ErrorCode::kStopping, "the daemon is stopping");
      return has_more;
    };
    if (!read()) throw Error(ErrorCode::kInvalid, "the stream has no request, so it names no model");
    if (request.count() < 1 || request.count() > kMostChosen)
      throw Error(ErrorCode::kInvalid,
                  fmt::format("the count is from 1 to {}, not {}", kMostChosen, request.count()));
    NewImageSelection selection(backend, call, request, response);
    do {
      CheckInputCount(request.inputs());
      for (const v1::Input& input : request.inputs()) selection.Add(input);
    } while (read());
    selection.Finish();
  });
}

}  // namespace hack::operations
