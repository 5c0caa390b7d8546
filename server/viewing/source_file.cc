#include "server/viewing/source_file.h"

#include <fmt/format.h>

namespace hack {

std::string ReadSourceFile(Store& store, const ModelRecord& model, const ImageRecord& image,
                           const ImportRoots& roots, const Limits& limits) {
  const std::optional<StoredFile> file = store.pictures().FileOf(model, image.id);
  if (!file) {
    throw Error(ErrorCode::kNotFound, model.job_id == 0
                                          ? "the model was imported, and this project does not have its file"
                                          : "its data set has been deleted");
  }
  if (std::optional<std::string> packed = store.features().Read(*file)) return std::move(*packed);

  std::string reason;
  for (const Sighting& sighting : store.features().Sightings(*file)) {
    try {
      std::string content = roots.Read(sighting.path, limits);
      if (Sha256(content) == sighting.hash) return content;
      if (reason.empty()) reason = "its file has changed since the model was trained";
    } catch (const Error& error) {
      if (reason.empty()) reason = fmt::format("its file cannot be read where it lay: {}", error.what());
    }
  }
  throw Error(ErrorCode::kNotFound,
              reason.empty() ? "the daemon no longer has its file; submit the data set again" : reason);
}

}  // namespace hack
