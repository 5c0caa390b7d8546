// The operations that read a model's kept features. Each shows training images, so none is for the role
// `score`.

#include <fmt/format.h>

#include "core/imaging/decode.h"
#include "server/inputs/preprocessing.h"
#include "server/operations/heat.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"
#include "server/similar/embeddings.h"
#include "server/similar/explanation.h"

namespace hack::operations {
namespace {

constexpr int kMostSimilar = 1000;

// The image that a request asks about.
struct Subject {
  Sought sought;
  std::optional<ImageRecord> ranked;  // if it is a training image
  std::string file;                   // otherwise
  std::string thumbnail;
};

ModelRecord ModelWithFeatures(const Backend& backend, const std::string& name) {
  ModelRecord model = backend.store.models().Get(NameIn(kModels, name));
  RequireKeptFeatures(model);
  return model;
}

Subject RankedSubject(ModelStore& models, const ModelRecord& model, const ImageRecord& image) {
  return {.sought = SoughtTrainingImages(models, model, {&image, 1}),
          .ranked = image,
          .thumbnail = models.Thumbnails({&image, 1}).front()};
}

Subject SubjectAt(ModelStore& models, const ModelRecord& model, const std::string& path) {
  const std::vector<ImageRecord> images = models.ImagesAt(model.id, {path});
  if (!images.empty()) return RankedSubject(models, model, images.front());
  throw Error(ErrorCode::kNotFound,
              fmt::format("model '{0}' ranks no image '{1}'; `hackctl ranking {0}` gives the paths",
                          model.name.Short(), path));
}

Subject NewSubject(const Backend& backend, const ModelRecord& model, std::string file) {
  Subject subject{.file = std::move(file)};
  const InputHeader header = backend.limits.CheckFile(subject.file);
  Features inputs(model.settings.training.encoder.InputShape());
  {
    const DecodingRoom::Claim claim(backend.serving.decoding(), header.image);
    const PreparedInput input = Prepare(subject.file, model.settings.training.encoder, &subject.thumbnail);
    inputs.Append(input.hash, input.row);
  }
  subject.sought = {backend.serving.Embed(*backend.serving.Open(model.name), inputs), {0}};
  return subject;
}

Subject SubjectOf(const Backend& backend, const Call& call, const ModelRecord& model, const auto& request) {
  if (request.has_id()) return SubjectAt(backend.store.models(), model, request.id());
  if (!request.has_input())
    throw Error(ErrorCode::kInvalid, "the request has neither the id of a training image nor an input");
  RequireNoBoxes(request.input());
  return NewSubject(backend, model, FileOf(request.input(), call.roots(), backend.limits));
}

// The training image that this very file is: it has the same bytes, and `id` ends with its path. Judged as a
// new image, it would only be called a copy of itself.
std::optional<ImageRecord> RankedAs(ModelStore& models, const ModelRecord& model, const std::string& id,
                                    const std::string& file) {
  std::set<std::string> endings{id};
  for (std::size_t slash = id.find('/'); slash != std::string::npos; slash = id.find('/', slash + 1))
    endings.insert(id.substr(slash + 1));
  for (const ImageRecord& image : models.ImagesAt(model.id, endings)) {
    if (models.Inputs(model, {&image, 1}).front().file_hash == Sha256(file)) return image;
  }
  return std::nullopt;
}

ImageRecord JudgedAsNew(const Backend& backend, const Call& call, const ModelRecord& model,
                        const v1::Input& input, const std::string& file) {
  const OrError<Query> query = Query{file, input.class_name()};
  OrError<ImageRecord> answer =
      backend.serving.Score(*backend.serving.Open(model.name), {&query, 1}, [&] { return call.IsWanted(); })
          .front();
  if (const auto* const error = std::get_if<Error>(&answer)) throw Error(*error);
  std::get<ImageRecord>(answer).path = input.id();
  return std::get<ImageRecord>(std::move(answer));
}

std::vector<NearImage> NeighboursOf(const Backend& backend, Call& call, const ModelRecord& model,
                                    const Subject& subject, int count) {
  NearestOptions options{.check = [&] { call.Check(); }};
  if (count > 0) options.count = count;
  return FindNearestImages(backend.store.models(), model, subject.sought, options).front();
}

// A thumbnail would not show a small flaw.
std::string LargePicture(const Backend& backend, const ModelRecord& model, const std::string& file) {
  constexpr int kSide = 2048;
  const DecodingRoom::Claim claim(backend.serving.decoding(), backend.limits.CheckFile(file).image);
  return PreviewOf(file, model.settings.training.encoder, kSide);
}

v1::SimilarImage SimilarMessage(const NearImage& near) {
  v1::SimilarImage message;
  *message.mutable_image() = ToMessage(near.image, std::nullopt);
  message.set_distance(near.distance);
  return message;
}

}  // namespace

Reply FindSimilar(const Backend& backend, const Origin& origin, const v1::FindSimilarRequest& request,
                  v1::FindSimilarResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    if (request.count() < 0 || request.count() > kMostSimilar)
      throw Error(ErrorCode::kInvalid,
                  fmt::format("the count is from 1 to {}, not {}", kMostSimilar, request.count()));
    const ModelRecord model = ModelWithFeatures(backend, request.model());
    response.set_model(model.name.In(kModels));
    const Subject subject = SubjectOf(backend, call, model, request);
    for (const NearImage& near : NeighboursOf(backend, call, model, subject, request.count()))
      *response.add_images() = SimilarMessage(near);
  });
}

Reply ExplainImage(const Backend& backend, const Origin& origin, const v1::ExplainImageRequest& request,
                   v1::ExplainImageResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    ModelStore& models = backend.store.models();
    const ModelRecord model = ModelWithFeatures(backend, request.model());
    if (request.with_picture() && model.settings.training.encoder.InputShape().IsVector())
      throw Error(ErrorCode::kInvalid,
                  fmt::format("model '{}' was trained on embeddings, so it has no pictures to draw",
                              model.name.Short()));
    backend.limits.CheckPath(request.input().id());
    Subject subject = SubjectOf(backend, call, model, request);
    std::string file = subject.file;
    if (!subject.ranked && request.input().class_name().empty()) {
      if (const auto ranked = RankedAs(models, model, request.input().id(), subject.file))
        subject = RankedSubject(models, model, *ranked);
    }
    ImageRecord image =
        subject.ranked ? *subject.ranked : JudgedAsNew(backend, call, model, request.input(), subject.file);
    Heat heat = subject.ranked ? HeatOfRanked(backend, call, model, image, std::move(file))
                               : Heat{image.heat, std::move(file)};
    image.heat = heat.map;
    Explanation explanation =
        Explain(backend.store, model, std::move(image), NeighboursOf(backend, call, model, subject, 0));
    explanation.why_no_heat = std::move(heat.shortfall);

    response.set_model(model.name.In(kModels));
    *response.mutable_image() = ToMessage(explanation.image, std::nullopt);
    for (const std::string& reason : ReasonsOf(explanation)) response.add_reasons(reason);
    if (explanation.image.threshold) response.set_threshold(*explanation.image.threshold);
    for (const NearImage& near : explanation.neighbours) *response.add_neighbours() = SimilarMessage(near);
    response.set_group_size(explanation.group_size);
    if (heat.map) *response.mutable_heat_map() = ToMessage(*heat.map);
    if (!request.with_picture()) return;
    response.set_picture(DrawExplanation(
        models, explanation, heat.map ? LargePicture(backend, model, heat.file) : subject.thumbnail));
  });
}

Reply ExportEmbeddings(const Backend& backend, const Origin& origin,
                       const v1::ExportEmbeddingsRequest& request,
                       const ResponseStream<v1::ExportEmbeddingsResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call&) {
    WriteEmbeddings(backend.store.models(), ModelWithFeatures(backend, request.model()), InParts(responses));
  });
}

}  // namespace hack::operations
