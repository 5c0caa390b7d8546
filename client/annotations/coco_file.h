#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "client/volumes/source_file.h"

namespace hack {

// What HACK needs of a COCO file, which is a small part of it. Ids are hashed, since they may be numbers or
// text.
struct CocoFile {
  using Id = std::uint64_t;

  struct Image {
    Id id = 0;
    std::string file;
    int width = 0;
    int height = 0;
    bool was_seen = false;
  };

  struct Object {
    Id image = 0;
    std::uint32_t category = 0;  // in `categories`
    bool has_box = false;        // of four numbers
    std::array<float, 4> box{};  // left, top, width and height
  };

  std::deque<Image> images;
  std::deque<Object> objects;          // without crowds
  std::deque<std::string> categories;  // a name, or else the id
  std::int64_t crowd_count = 0;
};

// Nothing if it is JSON of another kind. Throws BrokenSource if it is not JSON.
std::optional<CocoFile> ParseCoco(const SharedFile& file);

}  // namespace hack
