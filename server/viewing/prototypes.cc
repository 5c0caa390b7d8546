#include "server/viewing/prototypes.h"

#include <set>

namespace hack {

std::vector<ImageRecord> PrototypesFor(ModelStore& models, const ModelRecord& model, const ImageRecord& image,
                                       const std::string& class_name) {
  constexpr std::size_t kPrototypes = 6;
  constexpr std::int64_t kLargestPage = 4096;  // the centre may be crowded with copies of one picture
  const auto picture_of = [](const ImageRecord& row) {
    return row.results.duplicate_of.empty() ? row.path : row.results.duplicate_of;
  };
  // A new image may share its name with a training image by chance.
  std::set<std::string> seen{image.id == 0 ? image.results.duplicate_of : picture_of(image)};
  std::vector<ImageRecord> prototypes;
  for (Page page{.size = 16}; page.size <= kLargestPage; page.size *= 4) {
    const std::vector<ImageRecord> rows =
        models.Ranking(model, {.class_name = class_name, .kind = image.results.kind}, page);
    for (const ImageRecord& row : rows) {
      if (seen.insert(picture_of(row)).second) prototypes.push_back(row);
      if (prototypes.size() == kPrototypes) return prototypes;
    }
    if (std::ssize(rows) < page.size) break;
    page.after = rows.back().id;
  }
  return prototypes;
}

}  // namespace hack
