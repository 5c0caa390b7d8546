#include "core/analysis/subsets.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

void RequireOneAmount(const v1::SelectImagesRequest& request) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw Error(ErrorCode::kInvalid, rule);
  };
  require(request.count() >= 0, "the count is at least 1");
  require(request.count() == 0 || request.fraction() == 0, "give a fraction or a count, and not both");
  require(request.count() > 0 || request.fraction() != 0,
          "the fraction is above 0, and at most 1; or give a count in its place");
  require(request.fraction() >= 0 && request.fraction() <= 1, "the fraction is above 0, and at most 1");
}

// The share that each class gives.
std::vector<double> FractionsOf(const v1::SelectImagesRequest& request,
                                std::span<const ModelClassRecord> classes) {
  std::vector<double> fractions(classes.size(), request.fraction());
  if (request.count() == 0) return fractions;
  std::vector<std::int64_t> sizes(classes.size());
  std::ranges::transform(classes, sizes.begin(), &ModelClassRecord::image_count);
  std::ranges::transform(ShareOut(sizes, request.count()), sizes, fractions.begin(), std::divides<double>());
  return fractions;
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

}  // namespace

Reply SelectImages(const Backend& backend, const Origin& origin, const v1::SelectImagesRequest& request,
                   const ResponseStream<v1::SelectImagesResponse>& responses) {
  return backend.gate.Serve(origin, request, Role::kUser, [&](Call& call) {
    RequireOneAmount(request);
    Strategy strategy = request.strategy().empty() ? Strategy::kBalanced : ParseStrategy(request.strategy());
    const ModelRecord model = backend.store.models().Get(NameIn(kModels, request.model()));
    if (strategy == Strategy::kBalanced && model.settings.training.encoder.edition == 1)
      strategy = Strategy::kFirstBalanced;
    const std::vector<ModelClassRecord> classes =
        backend.store.models().ClassOrAll(model, request.class_name());
    const std::vector<double> fractions = FractionsOf(request, classes);
    for (std::size_t i = 0; i < classes.size(); ++i) {
      if (fractions[i] == 0) continue;
      call.Check();
      const std::vector<ImageRecord> images = backend.store.models().WholeClass(model, classes[i].name);
      std::vector<Results> candidates(images.size());
      std::ranges::transform(images, candidates.begin(), &ImageRecord::results);
      Generator generator(request.seed(), classes[i].name);
      SendSubset(images, SelectSubset(candidates, fractions[i], strategy, generator), responses);
    }
  });
}

Reply SelectNewImages(const Backend&, const Origin&, const RequestStream<v1::SelectNewImagesRequest>&,
                      v1::SelectNewImagesResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations
