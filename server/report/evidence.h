#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/report/report.h"
#include "server/similar/nearest_images.h"

namespace hack {

// An image near the top of one of the report's lists, and what is shown beside it.
struct Case {
  ImageRecord image;
  std::optional<ImageRecord> original;  // that it is a copy of
  std::vector<NearImage> neighbours;
};

// The worst images of each finding and the farthest outliers, among `classes`. The lists take turns, so any
// number of the first cases serves all of them. A model too large to search for every case in a few seconds
// has neighbours for the first ones only, and one that keeps no features has no cases.
std::vector<Case> GatherCases(ModelStore& models, const ModelRecord& model,
                              std::span<const ModelClassRecord> classes, const HtmlOptions& options);

}  // namespace hack
