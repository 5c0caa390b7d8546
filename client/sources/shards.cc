#include "client/sources/shards.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <set>

#include "client/errors/broken_source.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

// "train" for "train/0000.tar" and for "data/train-00000-of-00002.parquet".
std::string SplitOfShard(std::string_view path) {
  for (const std::string_view folder : absl::StrSplit(FolderOf(path), '/')) {
    if (ParseSplitName(folder).role != SplitRole::kNone) return std::string(folder);
  }
  const std::string_view name = BaseName(path);
  const auto starts_number = [&](std::size_t at) {
    return (name[at] == '-' || name[at] == '_') && at + 1 < name.size() && absl::ascii_isdigit(name[at + 1]);
  };
  std::size_t end = 0;
  while (end < name.size() && name[end] != '.' && !starts_number(end)) ++end;
  return std::string(name.substr(0, end));
}

}  // namespace

std::string Shards::InWords() const {
  std::set<std::string> folders;
  for (const std::string& path : paths) folders.emplace(FolderOf(path));
  const std::string words = SplitInWords(split, name.string());
  return folders.size() < 2
             ? words
             : words + "; the shards in " + SomeOf({folders.begin(), folders.end()}) + " are read together";
}

SharedFile Shards::Open(const std::string& path) const {
  SharedFile file = volume->Open(path);
  if (!file) throw BrokenSource(volume->name() / path, "is not there, or is not a file");
  return file;
}

Shards ShardsIn(std::unique_ptr<Volume> volume, const std::vector<std::string>& paths,
                const SourceOptions& options) {
  std::set<std::string> names;
  for (const std::string& path : paths) names.insert(SplitOfShard(path));
  Shards shards{.name = volume->name(), .split = ChooseSplit(names, options.split)};
  if (!shards.split && !options.split.empty())
    throw BrokenSource(shards.name, NoSuchSplit(options.split, names).what());
  for (const std::string& path : paths) {
    if (!shards.split || SplitOfShard(path) == shards.split->chosen) shards.paths.push_back(path);
  }
  shards.volume = std::move(volume);
  return shards;
}

Shards OneShard(std::unique_ptr<Volume> folder, const std::filesystem::path& file) {
  return {.volume = std::move(folder), .paths = {file.filename()}, .name = file, .is_one_file = true};
}

}  // namespace hack
