#include "core/features/tiling.h"

#include <algorithm>
#include <cmath>

namespace hack {

// A tile is shrunk to about a half, and at worst to a third. Where there are several, they are about square.
TileCounts TilesFor(PictureSize picture, const DetailSpec& spec, int side) {
  constexpr double kShrinking = 2;
  constexpr double kLongAspect = 3;
  const auto [shorter, longer] = std::minmax(picture.width, picture.height);
  const double aspect = static_cast<double>(longer) / static_cast<double>(std::max<std::int64_t>(shorter, 1));
  const double due = static_cast<double>(spec.shorter) / (kShrinking * side);
  const auto whole = [&](double count) {
    return static_cast<int>(std::clamp(std::round(count), 1.0, static_cast<double>(spec.most_tiles)));
  };
  if (aspect < kLongAspect && whole(due * aspect) == 1) return {};
  int across = whole(due);
  while (across > 1 && across * whole(across * aspect) > spec.most_tiles) --across;
  return {across, whole(across * aspect)};
}

}  // namespace hack
