#include "server/inputs/limits.h"

#include <fmt/format.h>

#include "core/errors/error.h"
#include "core/imaging/decode.h"
#include "proto/wire/text.h"
#include "server/inputs/embedding.h"

namespace hack {
namespace {

void CheckLength(std::int64_t bytes, std::int64_t limit, std::string_view thing, std::string_view flag) {
  if (bytes <= limit) return;
  throw Error(ErrorCode::kExhausted,
              fmt::format("the {} has {} bytes, past the limit of {} (hackd {})", thing, bytes, limit, flag));
}

}  // namespace

void RequireDecodable(const ImageHeader& header, std::uint64_t most_bytes, std::string_view flag) {
  const std::uint64_t bytes = DecodingBytes(header);
  if (bytes <= most_bytes) return;
  throw Error(
      ErrorCode::kExhausted,
      fmt::format("decoding this {} image of {} x {} pixels takes up to {} MiB, past the {} MiB that there "
                  "are for it (hackd {})",
                  header.format, header.width, header.height, bytes >> 20, most_bytes >> 20, flag));
}

InputHeader Limits::CheckFile(std::string_view file) const {
  CheckFileSize(std::ssize(file));
  if (!IsEmbedding(file)) return {.image = ReadImageHeader(file, pixels)};
  const auto width = static_cast<std::int64_t>(ValuesOfEmbedding(file).size() / sizeof(float));
  if (width <= embedding_width) return {.embedding_width = width};
  throw Error(ErrorCode::kExhausted,
              fmt::format("the embedding has {} values, past the limit of {} (hackd --max-embedding-width)",
                          width, embedding_width));
}

void Limits::CheckFileSize(std::int64_t bytes) const {
  CheckLength(bytes, file_bytes, "file", "--max-file-size");
}

void Limits::CheckPath(std::string_view path) const {
  CheckLength(std::ssize(FromWire(path)), path_bytes, "path", "--max-path-bytes");
}

void Limits::CheckName(std::string_view name) const {
  CheckLength(std::ssize(FromWire(name)), name_bytes, "name", "--max-name-bytes");
}

}  // namespace hack
