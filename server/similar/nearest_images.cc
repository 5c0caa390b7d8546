#include "server/similar/nearest_images.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "core/neighbours/distances.h"
#include "server/store/compact_row.h"

namespace hack {
namespace {

// The squared distances to the nearest images so far, each with the image's id.
using Shortlist = std::set<std::pair<double, std::int64_t>>;

// Rows come by rising id, so one that only ties with the last of a full list is not wanted.
void OfferRows(const Sought& sought, std::span<const KeptRow> kept, std::size_t count,
               std::span<Shortlist> shortlists) {
  constexpr std::size_t kSoughtAtOnce = 64;  // that share one reading of the rows
  const FeatureShape& shape = sought.rows.shape();
  Features rows(shape);
  for (const KeptRow& row : kept) rows.Append({}, ExpandRow(shape, row.features));
  std::vector<double> squares(std::min(kSoughtAtOnce, shortlists.size()) * kept.size());
  for (std::size_t first = 0; first < shortlists.size(); first += kSoughtAtOnce) {
    const std::size_t size = std::min(kSoughtAtOnce, shortlists.size() - first);
    const auto queries = sought.rows.bytes().subspan(first * shape.RowBytes(), size * shape.RowBytes());
    shape.IsVector() ? SquaredDistances(FloatsOf(queries), FloatsOf(rows.bytes()), shape.Values(), squares)
                     : SquaredDistances(queries, rows.bytes(), shape.Values(), squares);
    for (std::size_t query = 0; query < size; ++query) {
      Shortlist& shortlist = shortlists[first + query];
      double farthest = shortlist.empty() ? 0 : shortlist.rbegin()->first;
      for (std::size_t row = 0; row < kept.size(); ++row) {
        const double square = squares[query * kept.size() + row];
        if ((square >= farthest && shortlist.size() == count) || kept[row].id == sought.ids[first + query])
          continue;
        shortlist.emplace(square, kept[row].id);
        if (shortlist.size() > count) shortlist.erase(std::prev(shortlist.end()));
        farthest = shortlist.rbegin()->first;
      }
    }
  }
}

}  // namespace

Sought SoughtTrainingImages(ModelStore& models, const ModelRecord& model,
                            std::span<const ImageRecord> images) {
  Sought sought{Features(model.settings.training.encoder.RowShape())};
  for (const KeptInput& input : models.Inputs(model, images))
    sought.rows.Append(input.input_hash, ExpandRow(sought.rows.shape(), input.features));
  for (const ImageRecord& image : images) sought.ids.push_back(image.id);
  return sought;
}

std::vector<std::vector<NearImage>> FindNearestImages(ModelStore& models, const ModelRecord& model,
                                                      const Sought& sought, const NearestOptions& options) {
  if (sought.rows.empty()) return {};
  const FeatureShape& shape = sought.rows.shape();
  std::vector<Shortlist> shortlists(sought.rows.size());
  for (Page page{.size = RowsInABatch(shape)};;) {
    options.check();
    const std::vector<KeptRow> kept = models.KeptRows(model, options.class_name, page);
    if (kept.empty()) break;
    OfferRows(sought, kept, options.count, shortlists);
    page.after = kept.back().id;
  }
  std::vector<std::vector<NearImage>> found;
  for (const Shortlist& shortlist : shortlists) {
    const auto ids = std::views::values(shortlist);
    std::vector<ImageRecord> images = models.Images(model.id, std::vector(ids.begin(), ids.end()));
    std::vector<NearImage>& nearest = found.emplace_back();
    for (const double square : std::views::keys(shortlist))
      nearest.push_back(
          {std::move(images[nearest.size()]), std::sqrt(square) / (shape.IsVector() ? 1 : 255)});
  }
  return found;
}

}  // namespace hack
