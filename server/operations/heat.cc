#include "server/operations/heat.h"

#include "server/viewing/source_file.h"

namespace hack {

Heat HeatOfRanked(const Backend& backend, const Call& call, const ModelRecord& model,
                  const ImageRecord& image, std::string file) {
  if (!image.results.region_norm) return {};
  try {
    if (file.empty()) file = ReadSourceFile(backend.store, model, image, call.roots(), backend.limits);
  } catch (const Error& error) {
    return {.shortfall = error.what()};
  }
  const OrError<Query> query = Query{.file = file, .class_name = image.class_name, .is_training_image = true};
  OrError<ImageRecord> answer =
      backend.serving.Score(*backend.serving.Open(model.name), {&query, 1}, [&] { return call.IsWanted(); })
          .front();
  if (const auto* const error = std::get_if<Error>(&answer)) return {.shortfall = error->what()};
  return {std::move(std::get<ImageRecord>(answer).heat), std::move(file)};
}

}  // namespace hack
