#pragma once

#include <string>
#include <string_view>

#include "core/codecs/header.h"
#include "core/features/rendering.h"

namespace hack {

// A new JPEG or PNG file of the picture that DecodeImage sees, in its own proportions and at most `side`
// pixels a side. It takes no more memory than DecodingBytes. Throws Error with a reason for users.
std::string EncodePreview(std::string_view file, const ImageHeader& header, const Rendering& rendering,
                          int side);

}  // namespace hack
