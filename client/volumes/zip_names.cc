#include "client/volumes/zip_names.h"

#include <absl/strings/ascii.h>
#include <zip.h>

#include <algorithm>
#include <memory>

#include "proto/layout/class_names.h"

namespace hack {
namespace {

struct ZipCursor {
  const SourceFile& file;
  std::int64_t position = 0;
  std::int64_t block_start = 0;
  std::string block;

  std::int64_t Read(char* into, std::size_t length) {
    if (position < block_start || position >= block_start + std::ssize(block)) {
      block_start = position;
      block = file.Part(position, file.BlockBytes());
    }
    const auto count = static_cast<std::int64_t>(block.copy(into, length, position - block_start));
    position += count;
    return count;
  }
};

zip_int64_t ServeZip(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) try {
  ZipCursor& cursor = *static_cast<ZipCursor*>(state);
  switch (command) {
    case ZIP_SOURCE_SUPPORTS:
      return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT:
      static_cast<zip_stat_t*>(data)->size = cursor.file.size();
      static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
      return sizeof(zip_stat_t);
    case ZIP_SOURCE_READ:
      return cursor.Read(static_cast<char*>(data), length);
    case ZIP_SOURCE_SEEK: {
      const zip_int64_t position =
          zip_source_seek_compute_offset(cursor.position, cursor.file.size(), data, length, nullptr);
      if (position >= 0) cursor.position = position;
      return position < 0 ? -1 : 0;
    }
    case ZIP_SOURCE_TELL:
      return cursor.position;
    case ZIP_SOURCE_ERROR:
      return -1;
    default:
      return 0;
  }
} catch (const std::exception&) {
  return -1;  // libarchive meets the same failure next, and reports it
}

}  // namespace

ZipNames::ZipNames(const SourceFile& file) {
  if (file.Part(0, 2) != "PK") return;
  ZipCursor cursor{file};
  zip_source_t* const source = zip_source_function_create(ServeZip, &cursor, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> zip(zip_open_from_source(source, ZIP_RDONLY, nullptr),
                                                     zip_discard);
  if (!zip) {
    zip_source_free(source);
    return;
  }
  for (zip_int64_t i = 0; i < zip_get_num_entries(zip.get(), 0); ++i) {
    const char* const raw = zip_get_name(zip.get(), i, ZIP_FL_ENC_RAW);
    const char* const decoded = zip_get_name(zip.get(), i, ZIP_FL_ENC_GUESS);
    if (raw == nullptr || decoded == nullptr ||
        std::ranges::all_of(std::string_view(raw), absl::ascii_isascii))
      continue;
    by_given_name_[Composed(raw)].emplace_back(decoded);
  }
}

std::string ZipNames::Restore(const std::string& name) {
  const auto found = by_given_name_.empty() ? by_given_name_.end() : by_given_name_.find(Composed(name));
  if (found == by_given_name_.end() || found->second.empty()) return name;
  std::string restored = std::move(found->second.front());
  found->second.pop_front();
  return restored;
}

}  // namespace hack
