#pragma once

#include <cstdint>
#include <string_view>

#include "core/codecs/header.h"

namespace hack {

struct InputHeader {
  ImageHeader image;
  std::int64_t embedding_width = 0;  // 0 for an image
};

// Throws Error, which names the flag, if decoding such an image may take more than `most_bytes`.
void RequireDecodable(const ImageHeader& header, std::uint64_t most_bytes, std::string_view flag);

// Each check throws Error with a message that names the limit and the flag that sets it.
struct Limits {
  std::int64_t file_bytes = 256 << 20;
  std::int64_t pixels = 256'000'000;
  std::int64_t images = 10'000'000;
  std::int64_t classes = 100'000;
  std::int64_t path_bytes = 4096;
  std::int64_t name_bytes = 255;
  std::int64_t embedding_width = 16'384;

  // By size and header, without decoding.
  InputHeader CheckFile(std::string_view file) const;
  void CheckFileSize(std::int64_t bytes) const;
  void CheckPath(std::string_view path) const;
  void CheckName(std::string_view name) const;
};

}  // namespace hack
