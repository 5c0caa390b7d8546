#include "server/inputs/preprocessing.h"

#include <fmt/ranges.h>

#include "core/errors/error.h"
#include "core/imaging/decode.h"
#include "core/imaging/preview.h"
#include "proto/wire/digest.h"
#include "server/inputs/embedding.h"

namespace hack {
namespace {

std::vector<std::uint8_t> RowOf(std::string_view file, FeatureShape shape, const Rendering& rendering,
                                const ByProducts& also) {
  const auto refuse = [&](const std::string& given) {
    const std::string taken =
        shape.IsVector() ? fmt::format("embeddings of {} values", shape.width) : "images";
    return Error(ErrorCode::kInvalid, fmt::format("the model takes {}, and this is {}", taken, given));
  };
  if (!IsEmbedding(file)) {
    if (shape.IsVector()) throw refuse("an image");
    return DecodeImage(file, ReadImageHeader(file, UINT64_MAX), shape, rendering, also);
  }
  const std::string_view values = ValuesOfEmbedding(file);
  if (!shape.IsVector() || values.size() != shape.RowBytes()) {
    throw refuse(fmt::format("an embedding of {} values", values.size() / sizeof(float)));
  }
  return {values.begin(), values.end()};
}

// Empty for the usual one.
std::string NameOf(const Rendering& rendering) {
  std::string name;
  if (rendering.words) name += fmt::format("-words({},{})", rendering.words->low, rendering.words->high);
  if (rendering.numbers)
    name += fmt::format("-numbers({},{})", rendering.numbers->low, rendering.numbers->high);
  if (rendering.is_given) name += "-given";
  if (rendering.decodes_small) name += "-small";
  if (!rendering.bands.empty()) name += fmt::format("-bands({})", fmt::join(rendering.bands, ","));
  return name;
}

Rendering RenderingOf(const EncoderSpec& encoder) {
  Rendering rendering = encoder.rendering;
  if (encoder.edition == 1) rendering.words = kWholeWord;  // as its training images were read
  return rendering;
}

}  // namespace

std::string PreprocessingName(const EncoderSpec& encoder) {
  if (encoder.architecture == Architecture::kMlp) return "embedding-v1";
  std::string pixels = fmt::format("{}-{}-v1{}", encoder.InputShape().channels == 1 ? "grey" : "rgb",
                                   encoder.size, NameOf(encoder.rendering));
  if (!IsBackbone(encoder.architecture)) return pixels;
  std::string backbone(NameOf(encoder.architecture));
  // A model file could give any description that name.
  if (const std::string_view description = encoder.architecture.description(); !description.empty())
    backbone +=
        fmt::format("-{:02x}", fmt::join(std::span<const std::uint8_t>(Sha256(description)).first(16), ""));
  return fmt::format("{}-{}-{}", pixels, backbone, NameOf(encoder.precision));
}

PreparedInput Prepare(std::string_view file, const EncoderSpec& encoder, std::string* thumbnail, Shot* shot) {
  bool is_clipped = false;
  PictureSize picture;
  std::vector<std::uint8_t> row =
      RowOf(file, encoder.InputShape(), RenderingOf(encoder), {thumbnail, shot, &is_clipped, &picture});
  const std::string_view bytes(reinterpret_cast<const char*>(row.data()), row.size());
  // Two frames that are both far too hot look the same, but are no copies.
  const InputHash hash = is_clipped ? Sha256(std::string(bytes).append(file)) : Sha256(bytes);
  return {hash, std::move(row), picture};
}

TileCounts TileCountsOf(std::string_view file, const EncoderSpec& encoder) {
  const ImageHeader header = ReadImageHeader(file, UINT64_MAX);
  return TilesFor({static_cast<std::int64_t>(header.width), static_cast<std::int64_t>(header.height)},
                  encoder.details.value_or(DetailSpec()), encoder.size);
}

Tiles TilesOf(std::string_view file, const EncoderSpec& encoder, const PreparedInput* whole) {
  if (const TileCounts counts = TileCountsOf(file, encoder); counts.total() > 1)
    return DecodeTiles(file, ReadImageHeader(file, UINT64_MAX), encoder.InputShape(), RenderingOf(encoder),
                       counts);
  const PreparedInput input = whole != nullptr ? *whole : Prepare(file, encoder);
  Tiles tiles{.images = Features(encoder.InputShape()), .picture = input.picture};
  tiles.images.Append(input.hash, input.row);
  return tiles;
}

std::string PreviewOf(std::string_view file, const EncoderSpec& encoder, int side) {
  return EncodePreview(file, ReadImageHeader(file, UINT64_MAX), RenderingOf(encoder), side);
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
