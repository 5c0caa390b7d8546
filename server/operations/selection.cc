#include "core/analysis/subsets.h"
#include "server/operations/operations.h"
#include "server/operations/requests.h"
#include "server/operations/responses.h"

namespace hack::operations {
namespace {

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
    const bool is_share = request.fraction() > 0 && request.fraction() <= 1;
    if (!is_share) throw Error(ErrorCode::kInvalid, "the fraction is above 0, and at most 1");
    Strategy strategy = request.strategy().empty() ? Strategy::kBalanced : ParseStrategy(request.strategy());
    const ModelRecord model = backend.store.models().Get(NameIn(kModels, request.model()));
    if (strategy == Strategy::kBalanced && model.settings.training.encoder.edition == 1)
      strategy = Strategy::kFirstBalanced;
    for (const ModelClassRecord& listed : backend.store.models().ClassOrAll(model, request.class_name())) {
      call.Check();
      const std::vector<ImageRecord> images = backend.store.models().WholeClass(model, listed.name);
      std::vector<Results> candidates(images.size());
      std::ranges::transform(images, candidates.begin(), &ImageRecord::results);
      Generator generator(request.seed(), listed.name);
      SendSubset(images, SelectSubset(candidates, request.fraction(), strategy, generator), responses);
    }
  });
}

Reply SelectNewImages(const Backend&, const Origin&, const RequestStream<v1::SelectNewImagesRequest>&,
                      v1::SelectNewImagesResponse&) {
  return {absl::StatusCode::kUnimplemented};
}

}  // namespace hack::operations
