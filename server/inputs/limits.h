#pragma once

#include <cstdint>
#include <string_view>

#include "core/imaging/header.h"

namespace hack {

// Each check throws Error with a message that names the limit and the flag that sets it.
struct Limits {
  std::int64_t file_bytes = 256 << 20;
  std::int64_t pixels = 256'000'000;
  std::int64_t images = 10'000'000;
  std::int64_t classes = 100'000;
  std::int64_t path_bytes = 4096;
  std::int64_t name_bytes = 255;

  // By size and header, without decoding.
  ImageHeader CheckFile(std::string_view file) const;
  void CheckPath(std::string_view path) const;
  void CheckName(std::string_view name) const;
};

}  // namespace hack
