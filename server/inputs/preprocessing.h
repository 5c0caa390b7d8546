#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/encoders/encoder_spec.h"
#include "core/features/shot.h"

// The one way from a file to an encoder's input, for training and scoring alike.

namespace hack {

// Keys the cache of features, and is recorded in models. Its number must rise whenever a file that was
// read rightly would become other features.
std::string PreprocessingName(const EncoderSpec& encoder);

struct PreparedInput {
  InputHash hash;
  std::vector<std::uint8_t> row;
  PictureSize picture;  // zeros for an embedding
};

// Takes an image or an embedding that is within the limits. Throws Error with a reason for users.
// `thumbnail` and `shot` are as in ByProducts, and an embedding leaves them as they are.
PreparedInput Prepare(std::string_view file, const EncoderSpec& encoder, std::string* thumbnail = nullptr,
                      Shot* shot = nullptr);

// These two are for an encoder with details, and an image that Prepare takes. `whole` is what that gave, if
// it is at hand, and spares a picture of one tile a second decoding.
TileCounts TileCountsOf(std::string_view file, const EncoderSpec& encoder);
Tiles TilesOf(std::string_view file, const EncoderSpec& encoder, const PreparedInput* whole = nullptr);

// An image that is within the limits, as Prepare sees it before resizing: a new JPEG or PNG file of at most
// `side` pixels a side. Throws Error with a reason for users.
std::string PreviewOf(std::string_view file, const EncoderSpec& encoder, int side);

// Raw pixels as a PGM or PPM file, so that they go the way of any other. Throws Error if the sizes disagree.
std::string PixelsAsFile(std::int64_t width, std::int64_t height, int channels, std::string_view data);

}  // namespace hack
