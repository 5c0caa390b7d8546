#include "server/inputs/limits.h"

#include <fmt/format.h>

#include "core/errors/error.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

void CheckLength(std::int64_t bytes, std::int64_t limit, std::string_view thing, std::string_view flag) {
  if (bytes <= limit) return;
  throw Error(ErrorKind::kExhausted,
              fmt::format("the {} has {} bytes, past the limit of {} (hackd {})", thing, bytes, limit, flag));
}

}  // namespace

ImageHeader Limits::CheckFile(std::string_view file) const {
  CheckLength(std::ssize(file), file_bytes, "file", "--max-file-size");
  return ReadImageHeader(file, pixels);
}

void Limits::CheckPath(std::string_view path) const {
  CheckLength(std::ssize(FromWire(path)), path_bytes, "path", "--max-path-bytes");
}

void Limits::CheckName(std::string_view name) const {
  CheckLength(std::ssize(FromWire(name)), name_bytes, "name", "--max-name-bytes");
}

}  // namespace hack
