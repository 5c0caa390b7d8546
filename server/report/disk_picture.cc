#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/imaging/mosaic.h"
#include "server/report/report.h"
#include "server/report/sectors.h"

namespace hack {
namespace {

// A small class gets larger tiles.
MosaicFrame FrameFor(std::span<const ImageRecord> images, int side) {
  const bool dots = images.front().thumbnail_id == 0;
  const double across =
      dots ? 100 : std::clamp(1.7 * std::sqrt(images.size()), 11.0, std::max(11.0, side / 30.0));
  const int tile_side = std::max(3, static_cast<int>(side / across));
  MosaicFrame frame{.side = side, .tile_side = tile_side, .disk_radius = side / 2.0 - tile_side - 1};
  if (const std::optional<double> threshold = images.front().threshold)
    frame.threshold_radius = frame.disk_radius * std::tanh(*threshold / 2);
  for (const Sector& sector : SectorsOf(images))
    frame.wedges.push_back({fmt::to_string(sector.kind), sector.begin, sector.end});
  return frame;
}

}  // namespace

// As in page/mosaic.js, a tile shows an outlier if it has one, and otherwise the image nearest to its centre.
std::string DrawDisk(ModelStore& models, const ModelRecord& model, std::string class_name, int side) {
  if (class_name.empty() && model.class_count > 1) {
    throw Error(ErrorCode::kInvalid,
                fmt::format("a picture shows one class, and model '{}' has {}; name one with --class",
                            model.name.Short(), model.class_count));
  }
  if (class_name.empty()) class_name = models.ClassOrAll(model, "").front().name;
  const std::vector<ImageRecord> images = models.WholeClass(model, class_name);
  const MosaicFrame frame = FrameFor(images, side);

  std::map<std::pair<int, int>, std::pair<double, const ImageRecord*>> cells;
  for (const ImageRecord& image : images) {
    const double x = image.results.x * frame.disk_radius / frame.tile_side;
    const double y = -image.results.y * frame.disk_radius / frame.tile_side;
    const double cost = std::hypot(x - std::round(x), y - std::round(y)) - (image.IsOutlier() ? 1 : 0);
    auto& held = cells[{std::lround(x), std::lround(y)}];
    if (held.second == nullptr || cost < held.first) held = {cost, &image};
  }

  std::vector<ImageRecord> shown;
  std::vector<Tile> tiles;
  const int origin = (side - frame.tile_side) / 2;
  for (const auto& [cell, held] : cells) {
    shown.push_back(*held.second);
    tiles.push_back({.left = origin + cell.first * frame.tile_side,
                     .top = origin + cell.second * frame.tile_side,
                     .flagged = held.second->IsOutlier()});
  }
  std::vector<std::string> thumbnails = models.Thumbnails(shown);
  for (std::size_t i = 0; i < tiles.size(); ++i) tiles[i].thumbnail = std::move(thumbnails[i]);
  return DrawMosaic(frame, tiles);
}

}  // namespace hack
