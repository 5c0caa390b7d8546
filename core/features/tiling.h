#pragma once

#include <cstdint>

#include "core/features/features.h"

// How --details cuts a picture up, so that a small flaw is not resized away.

namespace hack {

// A picture's sides in pixels.
struct PictureSize {
  std::int64_t width = 0;
  std::int64_t height = 0;

  bool operator==(const PictureSize&) const = default;
};

inline constexpr int kUsualMostTiles = 24;
inline constexpr int kMostTiles = 256;

// What a model with --details knows of its training images' sizes.
struct DetailSpec {
  std::int64_t shorter = 0;  // their median sides, in pixels
  std::int64_t longer = 0;
  int most_tiles = kUsualMostTiles;
};

// Along a picture's shorter side, and along its longer one.
struct TileCounts {
  int across = 1;
  int along = 1;

  int total() const { return across * along; }
  bool operator==(const TileCounts&) const = default;
};

// For a backbone that takes squares of `side` pixels. Only the picture's proportions count, so a part is seen
// at the scale of the training images whatever the size of its file.
TileCounts TilesFor(PictureSize picture, const DetailSpec& spec, int side);

// An upright picture in equal parts, row by row.
struct Tiles {
  Features images;
  int columns = 1;
  PictureSize picture;
};

}  // namespace hack
