// What the review app draws. Each operation shows training images, so none is for the role `score`.

#include <fmt/format.h>

#include "core/imaging/decode.h"
#include "core/imaging/preview.h"
#include "core/imaging/thumbnail.h"
#include "server/inputs/preprocessing.h"
#include "server/operations/heat.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"
#include "server/operations/review_messages.h"
#include "server/similar/explanation.h"
#include "server/viewing/disk_sample.h"
#include "server/viewing/new_images.h"
#include "server/viewing/prototypes.h"
#include "server/viewing/source_file.h"

namespace hack::operations {
namespace {

// Zero stands for `usual`.
int WithinOrUsual(const char* field, int given, int usual, int most) {
  if (given < 0 || given > most)
    throw Error(ErrorCode::kInvalid, fmt::format("the {} is from 1 to {}, not {}", field, most, given));
  return given == 0 ? usual : given;
}

std::optional<Point> CentreOf(const v1::SampleDiskRequest& request) {
  if (!request.has_x() && !request.has_y()) return std::nullopt;
  const Point centre{request.x(), request.y()};
  if (request.has_x() && request.has_y() && centre.SquaredLength() < 1) return centre;
  throw Error(ErrorCode::kInvalid, "a point of the disk has both x and y, and lies inside the unit circle");
}

ModelClassRecord OneClass(ModelStore& models, const ModelRecord& model, const std::string& name) {
  if (!name.empty() || model.class_count == 1) return models.ClassOrAll(model, name).front();
  throw Error(ErrorCode::kInvalid, fmt::format("model '{}' has a disk for each of its {} classes; name one",
                                               model.name.Short(), model.class_count));
}

std::vector<ImageRecord> RowsWithKeys(Store& store, const ModelRecord& model,
                                      std::span<const std::int64_t> keys) {
  store.pictures().RequireRows(model, keys);
  return store.models().Images(model.id, keys);
}

void AddRows(Store& store, const ModelRecord& model, std::span<const ImageRecord> images,
             google::protobuf::RepeatedPtrField<v1::ReviewImage>& messages) {
  for (v1::ReviewImage& message : ReviewMessages(store, model, images)) messages.Add(std::move(message));
}

std::string PreviewWithinBudget(const Backend& backend, const Call& call, const ModelRecord& model,
                                const std::string& file, int side) {
  const DecodingRoom::Claim claim(backend.serving.decoding(), backend.limits.CheckFile(file).image);
  if (!call.IsWanted()) throw Error(ErrorCode::kStopping, "the call was cancelled");
  return PreviewOf(file, model.settings.training.encoder, side);
}

// An imported model's thumbnails are bytes that a user sent, so a browser gets them encoded anew.
std::string ThumbnailWithin(const ModelRecord& model, std::string stored, int side) {
  if (stored.empty() || (model.job_id != 0 && side >= kThumbnailSide)) return stored;
  return EncodePreview(stored, ReadImageHeader(stored, kThumbnailSide * kThumbnailSide), {}, side);
}

v1::Picture PictureMessage(const Backend& backend, const Call& call, const ModelRecord& model,
                           const ImageRecord& image, std::string thumbnail, int side) {
  v1::Picture picture;
  picture.set_key(image.id);
  if (model.settings.training.encoder.InputShape().IsVector()) return picture;
  try {
    picture.set_file(ThumbnailWithin(model, std::move(thumbnail), side));
    if (side <= kThumbnailSide) return picture;
    const std::string file = ReadSourceFile(backend.store, model, image, call.roots(), backend.limits);
    picture.set_file(PreviewWithinBudget(backend, call, model, file, side));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kStopping) throw;
    picture.set_shortfall(error.what());
  }
  return picture;
}

// The image that InspectImage is asked about.
struct Inspected {
  ImageRecord image;
  Sought sought;  // has no rows if no neighbours are wanted
  std::string picture;
};

Inspected InspectedRow(Store& store, const ModelRecord& model, std::int64_t key, bool with_neighbours) {
  Inspected inspected{RowsWithKeys(store, model, {&key, 1}).front()};
  if (with_neighbours) inspected.sought = SoughtTrainingImages(store.models(), model, {&inspected.image, 1});
  return inspected;
}

Inspected InspectedInput(const Backend& backend, const Call& call, const ModelRecord& model,
                         const v1::Input& input, bool with_neighbours) {
  constexpr int kNewPictureSide = 1024;
  RequireNoBoxes(input);
  backend.limits.CheckPath(input.id());
  const OrError<Query> query = Query{FileOf(input, call.roots(), backend.limits), input.class_name()};
  const NewImageJudge judge{backend.serving, backend.store.features(), backend.limits, 1,
                            [&] { return call.IsWanted(); }};
  OrError<NewImage> judged = judge.Judge(*backend.serving.Open(model.name), {&query, 1}).front();
  if (const auto* const error = std::get_if<Error>(&judged)) throw Error(*error);
  NewImage& image = std::get<NewImage>(judged);
  Inspected inspected{std::move(image.record)};
  inspected.image.path = input.id();
  if (with_neighbours) inspected.sought = {std::move(image.row), {0}};
  if (!model.settings.training.encoder.InputShape().IsVector())
    inspected.picture =
        PreviewWithinBudget(backend, call, model, std::get<Query>(query).file, kNewPictureSide);
  return inspected;
}

void AddEvidence(Store& store, const ModelRecord& model, const Explanation& explanation,
                 v1::InspectImageResponse& response) {
  const ImageRecord& image = explanation.image;
  for (const std::string& reason : ReasonsOf(explanation)) response.add_reasons(reason);
  if (image.heat) *response.mutable_heat_map() = ToMessage(*image.heat);
  std::vector<ImageRecord> neighbours(explanation.neighbours.size());
  std::ranges::transform(explanation.neighbours, neighbours.begin(), &NearImage::image);
  AddRows(store, model, neighbours, *response.mutable_neighbours());
  for (int i = 0; i < response.neighbours_size(); ++i)
    response.mutable_neighbours(i)->set_distance(explanation.neighbours[i].distance);
  if (explanation.original)
    *response.mutable_original() = ReviewMessages(store, model, {&*explanation.original, 1}).front();
  AddRows(store, model, PrototypesFor(store.models(), model, image, image.class_name),
          *response.mutable_prototypes());
  if (image.results.suggested_class.empty()) return;
  AddRows(store, model, PrototypesFor(store.models(), model, image, image.results.suggested_class),
          *response.mutable_suggested_prototypes());
}

}  // namespace

Reply SampleDisk(const Backend& backend, const Origin& origin, const v1::SampleDiskRequest& request,
                 v1::SampleDiskResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const int count = WithinOrUsual("count", request.count(), 2000, 5000);
    const std::optional<Point> centre = CentreOf(request);
    Store& store = backend.store;
    const ModelRecord model = store.models().Get(NameIn(kModels, request.model()));
    const ModelClassRecord listed = OneClass(store.models(), model, request.class_name());
    const std::vector<std::size_t> places =
        centre && listed.image_count > count
            ? SampleAround(*store.pictures().Points(model.id, listed, [&] { call.Check(); }), *centre, count)
            : EvenSample(listed.image_count, count);
    std::vector<std::int64_t> keys(places.size());
    std::ranges::transform(places, keys.begin(), [&](std::size_t place) { return RowId(listed, place); });
    AddRows(store, model, store.models().Images(model.id, keys), *response.mutable_images());
  });
}

Reply InspectImage(const Backend& backend, const Origin& origin, const v1::InspectImageRequest& request,
                   v1::InspectImageResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    if (!request.has_key() && !request.has_input())
      throw Error(ErrorCode::kInvalid, "the request has neither the key of a training image nor an input");
    Store& store = backend.store;
    const ModelRecord model = store.models().Get(NameIn(kModels, request.model()));
    const bool with_neighbours = !request.without_neighbours() && model.features_size > 0;
    Inspected inspected = request.has_key()
                              ? InspectedRow(store, model, request.key(), with_neighbours)
                              : InspectedInput(backend, call, model, request.input(), with_neighbours);
    if (request.has_key()) {
      *response.mutable_image() = ReviewMessages(store, model, {&inspected.image, 1}).front();
    } else {
      *response.mutable_image()->mutable_image() = ToMessage(inspected.image, std::nullopt);
    }
    response.set_picture(std::move(inspected.picture));
    std::vector<NearImage> neighbours;
    if (with_neighbours)
      neighbours =
          FindNearestImages(store.models(), model, inspected.sought, {.check = [&] { call.Check(); }})
              .front();
    Explanation explanation = Explain(store, model, std::move(inspected.image), std::move(neighbours));
    if (request.has_key() && !request.without_neighbours()) {
      Heat heat = HeatOfRanked(backend, call, model, explanation.image);
      explanation.image.heat = std::move(heat.map);
      explanation.why_no_heat = std::move(heat.shortfall);
    }
    AddEvidence(store, model, explanation, response);
  });
}

Reply GetPictures(const Backend& backend, const Origin& origin, const v1::GetPicturesRequest& request,
                  v1::GetPicturesResponse& response) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    const int side = WithinOrUsual("side", request.side(), kThumbnailSide, 4096);
    if (const int most = side > kThumbnailSide ? 8 : 256; request.keys_size() > most) {
      throw Error(ErrorCode::kInvalid,
                  fmt::format("a request asks for at most {} pictures of that side, not {}", most,
                              request.keys_size()));
    }
    const ModelRecord model = backend.store.models().Get(NameIn(kModels, request.model()));
    const std::vector<ImageRecord> images = RowsWithKeys(backend.store, model, request.keys());
    std::vector<std::string> thumbnails = backend.store.models().Thumbnails(images);
    for (std::size_t i = 0; i < images.size(); ++i)
      *response.add_pictures() =
          PictureMessage(backend, call, model, images[i], std::move(thumbnails[i]), side);
  });
}

}  // namespace hack::operations
