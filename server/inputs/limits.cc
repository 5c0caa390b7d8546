#include "server/inputs/limits.h"

#include <fmt/format.h>

#include "core/errors/error.h"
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
