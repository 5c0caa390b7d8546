#include "server/viewing/known_images.h"

#include <algorithm>

#include "core/analysis/subsets.h"
#include "core/selection/folding.h"
#include "server/store/compact_row.h"
#include "server/store/picture_store.h"

namespace hack {
namespace {

std::vector<std::int64_t> IdsAtEvenSteps(std::span<const ModelClassRecord> classes) {
  constexpr std::int64_t kMostKnown = 8192;
  std::vector<std::int64_t> sizes(classes.size());
  std::ranges::transform(classes, sizes.begin(), &ModelClassRecord::image_count);
  const std::vector<std::int64_t> shares = ShareOut(sizes, kMostKnown);
  std::vector<std::int64_t> ids;
  for (std::size_t number = 0; number < classes.size(); ++number) {
    for (std::int64_t i = 0; i < shares[number]; ++i)
      ids.push_back(RowId(classes[number], (2 * i + 1) * sizes[number] / (2 * shares[number])));
  }
  return ids;
}

// Junk among the training images would vouch for more junk, and a wrong label would sow doubt round it.
bool IsUnsound(const ImageRecord& image) {
  return !image.results.findings.empty() && image.results.findings != NameOf(Finding::kRareGroup);
}

}  // namespace

KnownImages KnownImagesOf(ModelStore& models, const ModelRecord& model, const std::function<void()>& check) {
  KnownImages known;
  if (model.features_size == 0) return known;
  const FeatureShape shape = model.settings.training.encoder.RowShape();
  const std::vector<std::int64_t> ids = IdsAtEvenSteps(models.Classes(model.id, {}));
  const auto at_once = static_cast<std::size_t>(RowsInABatch(shape));
  for (std::size_t first = 0; first < ids.size(); first += at_once) {
    check();
    std::vector<ImageRecord> images =
        models.Images(model.id, std::span(ids).subspan(first, std::min(at_once, ids.size() - first)));
    std::erase_if(images, IsUnsound);
    for (const KeptInput& input : models.Inputs(model, images))
      std::ranges::copy(Folded(ExpandRow(shape, input.features), shape), std::back_inserter(known.rows));
    for (const ImageRecord& image : images)
      known.labels.push_back(image.results.kind.value_or(image.id >> 32));
  }
  return known;
}

}  // namespace hack
