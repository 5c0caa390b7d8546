#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/encoders/encoder_spec.h"
#include "core/imaging/header.h"

// The one way from a file to an encoder's input, for training and scoring alike.

namespace hack {

// Keys the cache of features, and is recorded in models. Its number must rise whenever the same file
// would become another input.
std::string PreprocessingName(const EncoderSpec& encoder);

struct PreparedImage {
  InputHash hash;
  std::vector<std::uint8_t> row;
};

// Throws Error with a reason for users.
PreparedImage PrepareImage(std::string_view file, const ImageHeader& header, FeatureShape shape);

// Raw pixels as a PGM or PPM file, so that they go the way of any other. Throws Error if the sizes disagree.
std::string PixelsAsFile(std::int64_t width, std::int64_t height, int channels, std::string_view data);

}  // namespace hack
