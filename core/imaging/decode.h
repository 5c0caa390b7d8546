#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/codecs/header.h"
#include "core/features/features.h"
#include "core/features/rendering.h"
#include "core/features/shot.h"
#include "core/features/tiling.h"

namespace hack {

// Keeps OpenCV on its caller's thread and off standard error. Call it once, first.
void ConfigureImaging();

// What a caller may want of the same decoding. Each is filled if it is given.
struct ByProducts {
  std::string* thumbnail = nullptr;  // a small file of the picture, for people to look at
  Shot* shot = nullptr;
  bool* is_clipped = nullptr;   // most of its values lay outside the rendering's range
  PictureSize* size = nullptr;  // once it is upright
};

// The picture as a viewer shows it (upright, on white where it is transparent), resized whole to `shape`:
// 8-bit planes, grey or red, green and blue. Throws Error with a reason for users.
std::vector<std::uint8_t> DecodeImage(std::string_view file, const ImageHeader& header, FeatureShape shape,
                                      const Rendering& rendering = {}, const ByProducts& also = {});

// The same picture in tiles of `shape`, which have no hashes.
Tiles DecodeTiles(std::string_view file, const ImageHeader& header, FeatureShape shape,
                  const Rendering& rendering, TileCounts counts);

// A bound on the memory that DecodeImage takes.
std::uint64_t DecodingBytes(const ImageHeader& header);

// Whether three planes hold a grey picture, allowing for the traces of colour that compression leaves.
bool LooksGrey(std::span<const std::uint8_t> planes);

}  // namespace hack
