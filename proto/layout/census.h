#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace hack {

// What a tree's folders hold, without its files' names: it grows with the folders alone.
struct Census {
  struct Counts {
    std::int64_t files = 0;
    std::int64_t pictures = 0;  // by their names
    std::int64_t unknowns = 0;  // neither pictures nor companions by their names
  };

  // A path that ends in a slash is an empty folder. Litter is ignored.
  void Add(std::string_view path);

  // Of a folder's path, which is empty or ends in a slash. Null if there is none.
  const Census* Find(std::string_view folder) const;

  // Whether the pictures directly in it come with masks that are named after them.
  bool HasMasks() const;

  std::map<std::string, Census, std::less<>> folders;
  Counts own;  // directly in it
  Counts all;
  std::int64_t xml_files = 0;  // directly in it
  std::int64_t text_files = 0;
  std::vector<std::string> some_pictures;  // the first few names directly in it
  std::vector<std::string> tables;         // likewise of the files that may hold labels for many pictures
  std::vector<std::string> shards;         // all Parquet and tar files directly in it
  // The few least hashes of its pictures' stems, and of the stems that its masks name. These samples do not
  // depend on the order of the files, and they share most of their members if the names do.
  std::vector<std::size_t> stems;
  std::vector<std::size_t> masked_stems;
};

}  // namespace hack
