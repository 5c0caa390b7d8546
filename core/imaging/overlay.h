#pragma once

#include <string>
#include <string_view>

#include "core/analysis/heat_map.h"

namespace hack {

// A PNG file of a picture, which is a JPEG or PNG file of HACK's own making, with the map's colours and its
// oddest region's box laid over it. The map has 0 for what is usual and 1 at the threshold.
std::string DrawHeatMap(std::string_view picture, const HeatMap& map);

// A PNG file of that region and its surroundings. It is empty if the region is large enough to see without.
std::string DrawCloseUp(std::string_view picture, const HeatMap& map);

}  // namespace hack
