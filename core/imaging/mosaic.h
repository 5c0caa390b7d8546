#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hack {

// In pixels, from the top left.
struct Tile {
  int left = 0;
  int top = 0;
  std::string thumbnail;  // if empty, the tile is a dot
  bool flagged = false;
};

// Angles are radians, anticlockwise from the right.
struct Wedge {
  std::string label;
  double begin = 0;
  double end = 0;
};

struct MosaicFrame {
  int side = 0;
  int tile_side = 0;
  double disk_radius = 0;
  std::optional<double> threshold_radius;
  std::vector<Wedge> wedges;
};

// A PNG file of the tiles on a disk, which is transparent outside. Each tile lies within the frame.
std::string DrawMosaic(const MosaicFrame& frame, std::span<const Tile> tiles);

}  // namespace hack
