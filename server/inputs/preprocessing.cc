#include "server/inputs/preprocessing.h"

#include <fmt/format.h>

#include "core/errors/error.h"
#include "core/imaging/decode.h"
#include "proto/wire/digest.h"

namespace hack {

std::string PreprocessingName(const EncoderSpec& encoder) {
  return fmt::format("{}-{}-v1", encoder.shape.channels == 1 ? "grey" : "rgb", encoder.shape.side);
}

PreparedImage PrepareImage(std::string_view file, const ImageHeader& header, FeatureShape shape) {
  std::vector<std::uint8_t> row = DecodeImage(file, header, shape);
  const InputHash hash = Sha256({reinterpret_cast<const char*>(row.data()), row.size()});
  return {hash, std::move(row)};
}

std::string PixelsAsFile(std::int64_t width, std::int64_t height, int channels, std::string_view data) {
  if (channels != 1 && channels != 3) {
    throw Error(ErrorKind::kInvalid, fmt::format("raw pixels have 1 or 3 channels, not {}", channels));
  }
  if (width <= 0 || height <= 0 || std::ssize(data) % channels != 0 ||
      width * height != std::ssize(data) / channels) {
    throw Error(ErrorKind::kInvalid, fmt::format("{} bytes are not {} x {} pixels of {} channels",
                                                 data.size(), width, height, channels));
  }
  return fmt::format("P{}\n{} {}\n255\n{}", channels == 1 ? 5 : 6, width, height, data);
}

}  // namespace hack
