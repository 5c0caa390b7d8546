#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/features/features.h"
#include "core/features/shot.h"
#include "core/imaging/header.h"

namespace hack {

// Keeps OpenCV on its caller's thread and off standard error. Call it once, first.
void ConfigureImaging();

// The picture as a viewer shows it (upright, on white where it is transparent), resized whole to `shape`:
// 8-bit planes, grey or red, green and blue. Throws Error with a reason for users. If given, `thumbnail` gets
// a small file of the same picture, for people to look at, and `shot` gets its measures.
std::vector<std::uint8_t> DecodeImage(std::string_view file, const ImageHeader& header, FeatureShape shape,
                                      std::string* thumbnail = nullptr, Shot* shot = nullptr);

// A bound on the memory that DecodeImage takes.
std::uint64_t DecodingBytes(const ImageHeader& header);

// Whether three planes hold a grey picture, allowing for the traces of colour that compression leaves.
bool LooksGrey(std::span<const std::uint8_t> planes);

}  // namespace hack
