#include "proto/layout/census.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "proto/layout/words.h"

namespace hack {
namespace {

constexpr int kDeepestFolder = 32;  // what lies deeper counts as lying there
constexpr std::size_t kPicturesNamed = 4;
constexpr std::size_t kStemsSampled = 16;
constexpr std::size_t kJsonFilesNamed = 16;
constexpr std::size_t kTablesNamed = 64;

// Some data sets have a JSON or text file for each picture, which must not crowd out the one that matters.
bool MayBeTable(std::string_view name, const std::string& extension, std::size_t named) {
  const std::string lower = absl::AsciiStrToLower(name);
  const auto has = [&](std::string_view word) { return absl::StrContains(lower, word); };
  if (lower == "metadata.csv" || lower == "_classes.csv" || lower == "classes.txt") return true;
  if (named >= kTablesNamed) return false;
  if (extension == "json")
    return named < kJsonFilesNamed || has("coco") || has("annotations") || has("instances");
  if (extension == "txt") return lower.ends_with("_annotations.txt");
  return extension == "csv" || extension == "tsv" || extension == "jsonl" || extension == "yaml" ||
         extension == "yml" || extension == "names" || lower == "metadata.parquet";
}

void Sample(std::string_view stem, std::vector<std::size_t>& least) {
  const std::size_t hash = std::hash<std::string_view>()(stem);
  const auto place = std::ranges::lower_bound(least, hash);
  if (place == least.end() || *place != hash) least.insert(place, hash);
  if (least.size() > kStemsSampled) least.pop_back();
}

}  // namespace

void Census::Add(std::string_view path) {
  if (IsLitter(path)) return;
  const std::string_view name = BaseName(path);
  const bool is_picture = IsPictureName(name);
  const bool is_unknown = !name.empty() && !is_picture && !IsCompanionName(name);
  const auto count = [&](Counts& counts) {
    counts.files += name.empty() ? 0 : 1;
    counts.pictures += is_picture ? 1 : 0;
    counts.unknowns += is_unknown ? 1 : 0;
  };
  Census* folder = this;
  count(all);
  int depth = 0;
  for (const std::string_view part : absl::StrSplit(FolderOf(path), '/', absl::SkipEmpty())) {
    if (++depth > kDeepestFolder) return count(folder->own);
    folder = &folder->folders[std::string(part)];
    count(folder->all);
  }
  count(folder->own);
  if (is_picture && folder->some_pictures.size() < kPicturesNamed) folder->some_pictures.emplace_back(name);
  if (const std::string_view stem = MaskedStem(name); !stem.empty())
    return Sample(stem, folder->masked_stems);
  if (is_picture) return Sample(WithoutExtension(name), folder->stems);
  const std::string extension = ExtensionOf(name);
  folder->xml_files += extension == "xml" ? 1 : 0;
  folder->text_files += extension == "txt" ? 1 : 0;
  if (MayBeTable(name, extension, folder->tables.size())) {
    folder->tables.emplace_back(name);
  } else if (extension == "parquet" || IsShardName(name)) {
    folder->shards.emplace_back(name);
  }
}

bool Census::HasMasks() const {
  const auto paired = std::ranges::count_if(
      masked_stems, [&](std::size_t hash) { return std::ranges::binary_search(stems, hash); });
  return 2 * paired > std::ssize(masked_stems);
}

const Census* Census::Find(std::string_view folder) const {
  const Census* found = this;
  for (const std::string_view part : absl::StrSplit(folder, '/', absl::SkipEmpty())) {
    const auto next = found->folders.find(part);
    if (next == found->folders.end()) return nullptr;
    found = &next->second;
  }
  return found;
}

}  // namespace hack
