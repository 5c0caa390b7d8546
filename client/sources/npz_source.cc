// Several arrays in one zip file, of which one is the data and another its labels.

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "client/sources/formats.h"
#include "client/sources/npy_file.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

struct NamedArray {
  std::string name;
  SharedFile file;
  std::size_t rows = 0;
  std::size_t row_size = 0;
  bool is_flat = false;  // it has one axis
};

bool HasWord(const std::string& name, const std::set<std::string>& words) {
  const std::vector<std::string> parts = absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar("_-. "));
  return std::ranges::any_of(parts, [&](const std::string& part) { return words.contains(part); });
}

bool IsLabelsName(const std::string& name) {
  return HasWord(name, {"y", "label", "labels", "target", "targets", "class", "classes"});
}

std::string SplitOfArray(const std::string& name) {
  constexpr std::array kByRole{"", "train", "val", "test"};
  return kByRole.at(static_cast<std::size_t>(RoleIn(name)));
}

// Those of the split, or of none, that can be read. Others may be pickles, unless the user asks for them.
std::vector<NamedArray> ArraysOf(Volume& zip, const std::vector<std::string>& names, const std::string& split,
                                 const SourceOptions& options) {
  std::vector<NamedArray> arrays;
  for (const std::string& name : names) {
    const bool is_named = name == options.path_column || name == options.label_column;
    if (!is_named && !split.empty() && !SplitOfArray(name).empty() && SplitOfArray(name) != split) continue;
    const SharedFile file = zip.Open(name + ".npy");
    if (!file) continue;
    try {
      const NpyFile array(file);
      arrays.push_back({name, file, array.shape().front(), array.row_size(), array.shape().size() == 1});
    } catch (const BrokenSource&) {
      if (is_named || IsLabelsName(name) || names.size() == 1) throw;
    }
  }
  return arrays;
}

}  // namespace

std::unique_ptr<Source> OpenArrays(const SharedFile& file, const SourceOptions& options) {
  const std::unique_ptr<Volume> zip = OpenArchive(file, VolumeOptionsOf(options));
  std::vector<std::string> names;
  std::set<std::string> splits;
  zip->List([](const std::string& path) { return path.ends_with(".npy"); },
            [&](const std::string& path, const std::string& /*fault*/) {
              splits.insert(SplitOfArray(names.emplace_back(WithoutExtension(path))));
            });
  if (names.empty()) throw BrokenSource(file->name(), "holds no arrays");
  splits.erase("");
  const std::string wanted = options.split.empty() ? SplitOfArray(options.path_column) : options.split;
  const std::optional<SplitChoice> split = ChooseSplit(splits, wanted);
  if (!split && !options.split.empty())
    throw BrokenSource(file->name(), NoSuchSplit(options.split, splits).what());
  const std::vector<NamedArray> arrays = ArraysOf(*zip, names, split ? split->chosen : "", options);

  const auto refuse = [&](const std::string& fault) {
    return BrokenSource(file->name(), fmt::format("{}; it holds: {}", fault, fmt::join(names, ", ")));
  };
  const auto named = [&](const std::string& name) {
    const auto found = std::ranges::find(arrays, name, &NamedArray::name);
    if (found == arrays.end()) throw refuse(fmt::format("has no array '{}'", name));
    return found;
  };
  const auto data =
      !options.path_column.empty()
          ? named(options.path_column)
          : std::ranges::max_element(arrays, {}, [](const NamedArray& array) {
              return std::tuple(
                  !array.is_flat && !IsLabelsName(array.name),
                  HasWord(array.name, {"x", "image", "images", "data", "embeddings", "features"}),
                  array.row_size * array.rows);
            });
  if (data == arrays.end() || data->is_flat) throw refuse("has no array of images or embeddings");

  std::vector<NamedArray> labels;
  if (!options.label_column.empty()) {
    labels = {*named(options.label_column)};
  } else if (options.labels.empty()) {
    std::ranges::copy_if(arrays, std::back_inserter(labels), [&](const NamedArray& array) {
      return array.name != data->name &&
             (IsLabelsName(array.name) || (array.row_size == 1 && array.name == "arr_1"));
    });
    std::ranges::stable_sort(labels, {}, [&](const NamedArray& array) {
      return std::tuple(array.rows != data->rows, array.row_size, array.name.size());
    });
  }
  std::unique_ptr<Source> source =
      OpenArray(data->file, labels.empty() ? nullptr : labels.front().file, options);
  std::string classes =
      fmt::format("they are one class (--label-column names one of: {})", fmt::join(names, ", "));
  if (!labels.empty() || !options.labels.empty())
    classes = fmt::format("the classes are in '{}'",
                          labels.empty() ? options.labels.string() : labels.front().name);
  source->Describe(split, SplitInWords(split, file->name().string()),
                   fmt::format("the rows are those of '{}', and {}", data->name, classes));
  return source;
}

}  // namespace hack
