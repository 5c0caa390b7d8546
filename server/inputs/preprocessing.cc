#include "server/inputs/preprocessing.h"

#include <fmt/format.h>

#include "core/errors/error.h"
#include "core/imaging/decode.h"
#include "proto/wire/digest.h"
#include "server/inputs/embedding.h"

namespace hack {
namespace {

std::vector<std::uint8_t> RowOf(std::string_view file, FeatureShape shape, std::string* thumbnail,
                                Shot* shot) {
  const auto refuse = [&](const std::string& given) {
    const std::string taken =
        shape.IsVector() ? fmt::format("embeddings of {} values", shape.width) : "images";
    return Error(ErrorCode::kInvalid, fmt::format("the model takes {}, and this is {}", taken, given));
  };
  if (!IsEmbedding(file)) {
    if (shape.IsVector()) throw refuse("an image");
    return DecodeImage(file, ReadImageHeader(file, UINT64_MAX), shape, thumbnail, shot);
  }
  const std::string_view values = ValuesOfEmbedding(file);
  if (!shape.IsVector() || values.size() != shape.RowBytes()) {
    throw refuse(fmt::format("an embedding of {} values", values.size() / sizeof(float)));
  }
  return {values.begin(), values.end()};
}

}  // namespace

std::string PreprocessingName(const EncoderSpec& encoder) {
  if (encoder.architecture == Architecture::kMlp) return "embedding-v1";
  std::string pixels =
      fmt::format("{}-{}-v1", encoder.InputShape().channels == 1 ? "grey" : "rgb", encoder.size);
  if (!IsBackbone(encoder.architecture)) return pixels;
  return fmt::format("{}-{}-{}", pixels, NameOf(encoder.architecture), NameOf(encoder.precision));
}

PreparedInput Prepare(std::string_view file, FeatureShape shape, std::string* thumbnail, Shot* shot) {
  std::vector<std::uint8_t> row = RowOf(file, shape, thumbnail, shot);
  const InputHash hash = Sha256({reinterpret_cast<const char*>(row.data()), row.size()});
  return {hash, std::move(row)};
}

std::string PixelsAsFile(std::int64_t width, std::int64_t height, int channels, std::string_view data) {
  if (channels != 1 && channels != 3) {
    throw Error(ErrorCode::kInvalid, fmt::format("raw pixels have 1 or 3 channels, not {}", channels));
  }
  if (width <= 0 || height <= 0 || std::ssize(data) % channels != 0 ||
      width * height != std::ssize(data) / channels) {
    throw Error(ErrorCode::kInvalid, fmt::format("{} bytes are not {} x {} pixels of {} channels",
                                                 data.size(), width, height, channels));
  }
  return fmt::format("P{}\n{} {}\n255\n{}", channels == 1 ? 5 : 6, width, height, data);
}

}  // namespace hack
