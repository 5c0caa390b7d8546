#pragma once

#include <optional>
#include <string>

#include "server/operations/backend.h"
#include "server/operations/gate.h"

// Heat maps for the operations that explain one image.

namespace hack {

// What a model with --details shows of one image.
struct Heat {
  std::optional<HeatMap> map;
  std::string file;       // of the image
  std::string shortfall;  // why there is no map
};

// A model keeps no heat maps, so this judges a training image again: from `file`, or if that is empty from
// the data set's. It is empty for a model without --details.
Heat HeatOfRanked(const Backend& backend, const Call& call, const ModelRecord& model,
                  const ImageRecord& image, std::string file = "");

}  // namespace hack
