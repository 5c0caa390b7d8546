// A table of paths and labels.

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>
#include <utf8_validity.h>

#include <algorithm>
#include <map>

#include "client/output/console.h"
#include "client/sources/courier.h"
#include "client/sources/file_finder.h"
#include "client/sources/formats.h"
#include "client/tables/csv_reader.h"

namespace hack {
namespace {

constexpr int kRowsTried = 20;

std::unique_ptr<Table> TableIn(const SharedFile& file, const SourceOptions& options) {
  const Cells names = PathColumnNames(options.path_column);
  std::unique_ptr<Table> table = OpenTable(file, names, RawColumns::kPaths);
  if (table) return table;
  Cells first;
  if (ExtensionOf(file->name().native()) == "csv") CsvReader(file, ',').Next(first);
  throw BrokenSource(file->name(),
                     fmt::format("has no header with a column '{}'; --path-column names another{}{}",
                                 options.path_column.empty() ? "path', 'file', 'filename', 'image' or 'id"
                                                             : options.path_column,
                                 first.empty() ? "" : ", and its first row is: ", fmt::join(first, ", ")));
}

class ManifestSource : public Source {
 public:
  ManifestSource(const SharedFile& file, std::unique_ptr<Volume> images, SourceOptions options)
      : options_(std::move(options)),
        rows_(TableIn(file, options_), ColumnOptionsOf(options_)),
        images_(std::move(images)),
        finder_(*images_,
                options_.images.empty() ? RoleIn(file->name().filename().native()) : SplitRole::kNone) {
    const std::string splits = ChooseRows();
    const std::string place = TryFirstRows();
    if (FindColumn(rows_.table().header(), {"xmin", "x_min", "bbox"}))
      Warn(
          ToWire(fmt::format("'{}' has boxes, but each row stands for its whole image; boxes are read from "
                             "COCO, YOLO and Pascal VOC",
                             file->name().string())));
    if (!rows_.has_labels()) {
      Warn(
          ToWire(fmt::format("'{}' has no column 'label' or 'class', so its images have no classes; "
                             "--label-column names one, and its columns are: {}",
                             file->name().string(), fmt::join(rows_.table().header(), ", "))));
    }
    Describe(split_, splits,
             fmt::format("the paths are in the column '{}', and {}{}", rows_.path_name(),
                         rows_.ClassesInWords(), place));
  }

  void Read(const Visit& visit) override {
    Courier courier(visit);
    rows_.Read([&](LabelledRows::Row& row) {
      if (!IsChosen(row)) return true;
      std::string path = Spelling(row.file);
      // Such bytes may be a file's true name. Otherwise the table is in some older encoding.
      if (!utf8_range::IsStructurallyValid(path) && !images_->Has(path))
        throw NotUtf8(rows_.table().name(), row.line);
      if (row.fault.empty() && NeedsFinding(path)) row.fault = Locate(path);
      v1::Input input;
      input.set_id(path.empty() ? fmt::format("line {}", row.line) : ToWire(path));
      input.set_class_name(ToWire(row.label));
      if (!row.fault.empty()) input.set_unreadable(ToWire(row.fault));
      Volume& volume = IsInBucket(path) ? BucketOf(path) : *images_;
      courier.Send(std::move(input), volume, path, row.fraction);
      return true;
    });
    courier.Finish();
  }

 private:
  // A column of splits is used only if one is asked for. Returns that in words.
  std::string ChooseRows() {
    const std::string name = rows_.table().name().string();
    if (options_.split.empty())
      return rows_.has_splits() ? fmt::format("using every split of '{}' (--split picks one)", name)
                                : SplitInWords({}, name);
    if (!rows_.has_splits())
      throw BrokenSource(name, "has no splits; --split is for a table with a column 'split'");
    std::set<std::string> names;
    rows_.Read([&](const LabelledRows::Row& row) {
      return !names.insert(row.split).second || names.size() < kRowsTried;
    });
    split_ = ChooseFileSplit(names, options_, name);
    return SplitInWords(split_, name);
  }

  bool IsChosen(const LabelledRows::Row& row) const { return !split_ || row.split == split_->chosen; }

  // Sees whether the paths lead anywhere as they are. If not, it returns in words where their files were
  // found.
  std::string TryFirstRows() {
    std::vector<std::string> paths;
    int count = 0;
    rows_.Read([&](const LabelledRows::Row& row) {
      if (!IsChosen(row)) return true;
      if (!row.file.empty()) paths.push_back(Spelling(row.file));
      return ++count < kRowsTried;
    });
    if (count == 0) throw BrokenSource(rows_.table().name(), "has no rows");
    const auto is_whole = [&](const std::string& path) {
      return IsInBucket(path) || path.starts_with('/') || images_->Has(path);
    };
    paths_are_whole_ = options_.IsPlain() || std::ranges::any_of(paths, is_whole);
    for (std::string& path : paths) {
      if (!paths_are_whole_ && Locate(path).empty() && !FolderOf(path).empty())
        return fmt::format(", and the images are found in '{}' (--images names their folder)",
                           FolderOf(path));
    }
    return "";
  }

  // Backslashes and spaces at its edges are a part of a path only if there is such a file.
  std::string Spelling(std::string path) const {
    if (absl::StripAsciiWhitespace(path) != path || path.find('\\') != std::string::npos) {
      std::string slashed = path;
      std::ranges::replace(slashed, '\\', '/');
      if (!images_->Has(path))
        path = images_->Has(slashed) ? slashed : std::string(absl::StripAsciiWhitespace(slashed));
    }
    while (path.starts_with("./")) path.erase(0, 2);
    return path;
  }

  bool NeedsFinding(const std::string& path) const {
    if (options_.IsPlain() || IsInBucket(path) || path.starts_with('/')) return false;
    return !paths_are_whole_ || (ExtensionOf(path).empty() && !images_->Has(path));
  }

  // Makes it the path of the one file that fits, or returns why not.
  std::string Locate(std::string& path) {
    const std::vector<std::string> fitting = finder_.Find(path);
    if (std::ranges::count(fitting, path) > 0) return "";
    if (fitting.size() > 1)
      return fmt::format("several files fit it: {}; --images names their folder", SomeOf(fitting));
    if (fitting.empty())
      return images_->Has(path) ? ""
                                : std::string("there is no such file") +
                                      (paths_are_whole_ ? "" : "; --images names the images' folder");
    path = fitting.front();
    return "";
  }

  // Makes an address the object's key.
  Volume& BucketOf(std::string& path) {
    const std::string address = path.substr(0, path.find('/', std::string_view("s3://").size()));
    path.erase(0, address.size() + 1);
    std::unique_ptr<Volume>& bucket = buckets_[address];
    if (!bucket) bucket = OpenPrefix(address, VolumeOptionsOf(options_));
    return *bucket;
  }

  SourceOptions options_;
  LabelledRows rows_;
  std::unique_ptr<Volume> images_;
  FileFinder finder_;
  std::optional<SplitChoice> split_;
  bool paths_are_whole_ = true;
  std::map<std::string, std::unique_ptr<Volume>> buckets_;
};

}  // namespace

std::unique_ptr<Source> OpenManifest(const SharedFile& table, std::unique_ptr<Volume> images,
                                     const SourceOptions& options) {
  return std::make_unique<ManifestSource>(table, std::move(images), options);
}

}  // namespace hack
