// Tar files in which the members of one sample follow each other, and share a name up to its first dot.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "client/sources/formats.h"
#include "client/volumes/archive_reader.h"
#include "proto/layout/class_names.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

constexpr std::size_t kLongestLabelFile = 16 << 20;
constexpr int kSamplesTried = 32;

struct Sample {
  std::string key;
  std::optional<v1::Input> image;  // its id is its member's name
  bool image_is_main = false;      // its name has no other part, as "0.seg.png" has
  std::string label;
  std::string label_source;  // such as "the .cls members"
  std::string fault;
  double fraction = 0;
};

class SampleReader {
 public:
  SampleReader(SharedFile shard, const SourceOptions& options)
      : reader_(std::move(shard), VolumeOptionsOf(options)), options_(options) {}

  // For as long as `visit` returns true. Without `wants_images` they are passed over, but for their names.
  void Read(bool wants_images, const std::function<bool(Sample&)>& visit) {
    Sample sample;
    while (reader_.Next()) {
      const std::string name = ArchiveReader::Normal(reader_.RawName());
      if (reader_.IsFolder() || name.empty() || IsLitter(name)) continue;
      const std::size_t dot = std::min(name.find('.', FolderOf(name).size()), name.size());
      if (name.substr(0, dot) != sample.key && !sample.key.empty() && !visit(sample)) return;
      if (name.substr(0, dot) != sample.key) sample = {.key = name.substr(0, dot)};
      sample.fraction = reader_.fraction();
      AddMember(name, absl::AsciiStrToLower(name.substr(std::min(dot + 1, name.size()))), wants_images,
                sample);
    }
    if (!sample.key.empty()) visit(sample);
  }

 private:
  void AddMember(const std::string& name, const std::string& field, bool wants_images, Sample& sample) {
    const std::string& wanted = options_.label_column;
    if (options_.path_column.empty() ? IsPictureName(name)
                                     : field == absl::AsciiStrToLower(options_.path_column)) {
      const bool is_main = field.find('.') == std::string::npos;
      if (sample.image && (sample.image_is_main || !is_main)) return;
      sample.image.emplace().set_id(ToWire(name));
      sample.image_is_main = is_main;
      if (!reader_.Target(name).empty())
        return sample.image->set_unreadable("a link, which is not followed in a WebDataset shard");
      if (wants_images) reader_.ReadInto(*sample.image);
    } else if (wanted.empty() ? field == "cls" || field == "label" : field == absl::AsciiStrToLower(wanted)) {
      sample.label = absl::StripAsciiWhitespace(Text(sample));
      sample.label_source = fmt::format("the .{} members", field);
    } else if (field == "json" && sample.label_source.empty()) {
      LabelFromJson(name, sample);
    }
  }

  std::string Text(Sample& sample) {
    std::string text;
    const std::string fault =
        reader_.Extract([&](std::string_view part) { return text.append(part).size() < kLongestLabelFile; });
    if (!fault.empty()) sample.fault = fault;
    return text;
  }

  void LabelFromJson(const std::string& name, Sample& sample) {
    const auto object = nlohmann::json::parse(
        Text(sample), [](int depth, auto /*event*/, auto& /*value*/) { return depth <= 1; }, false);
    if (object.is_discarded()) sample.fault = fmt::format("'{}' is not valid JSON", name);
    Cells keys = LabelColumnNames(options_.label_column);
    if (options_.label_column.empty()) keys.emplace_back("cls");
    for (const std::string& key : keys) {
      const auto value = object.find(key);
      if (value == object.end() || value->is_structured()) continue;
      if (!value->is_null()) sample.label = value->is_string() ? value->get<std::string>() : value->dump();
      sample.label_source = fmt::format("'{}' of the .json members", key);
      return;
    }
  }

  ArchiveReader reader_;
  const SourceOptions& options_;
};

struct Foretaste {
  bool has_images = false;
  std::string label_source;
};

Foretaste TasteShard(const SharedFile& shard, const SourceOptions& options) {
  Foretaste taste;
  int count = 0;
  SampleReader(shard, options).Read(false, [&](const Sample& sample) {
    taste.has_images |= sample.image.has_value();
    if (sample.image) taste.label_source = sample.label_source;
    return taste.label_source.empty() && ++count < kSamplesTried;
  });
  return taste;
}

std::string_view ShardStem(std::string_view path) {
  const std::string_view name = BaseName(path);
  return name.substr(0, name.find('.'));
}

// ImageNet has a tar file for each class. Shards are instead numbered from 0 or 1, and differ in nothing
// else.
bool AreNamedAfterClasses(const std::vector<std::string>& paths) {
  const auto is_first = [](std::string_view path) {
    const std::string_view stem = ShardStem(path);
    const std::size_t start = std::min(stem.find_first_of("0123456789"), stem.size());
    const std::string_view number = stem.substr(start, stem.find_first_not_of("0123456789", start) - start);
    return !number.empty() && number.find_first_not_of('0') >= number.size() - 1;
  };
  const auto is_of_series = [](std::string_view path) {
    const std::string_view stem = ShardStem(path);
    const std::size_t digit = stem.find_last_not_of("0123456789");
    return digit == std::string_view::npos || (digit + 1 < stem.size() && !absl::ascii_isalpha(stem[digit]));
  };
  return paths.size() > 1 && std::ranges::none_of(paths, is_first) &&
         !std::ranges::all_of(paths, is_of_series);
}

class WebDatasetSource : public Source {
 public:
  WebDatasetSource(Shards shards, SourceOptions options)
      : shards_(std::move(shards)), options_(std::move(options)) {
    const std::string source = TasteShard(shards_.Open(shards_.paths.front()), options_).label_source;
    has_labels_ = !source.empty();
    if (!has_labels_ && !options_.label_column.empty())
      throw BrokenSource(shards_.name, fmt::format("has no member or JSON field '{}' in its first samples",
                                                   options_.label_column));
    names_are_classes_ = !has_labels_ && AreNamedAfterClasses(shards_.paths);
    std::string classes =
        "it is a WebDataset with no labels, so the images are one class (--label-column names a member or a "
        "JSON field)";
    if (has_labels_)
      classes = "it is a WebDataset, and the classes are in " + source +
                " (--layout plain takes its folders instead)";
    if (names_are_classes_) classes = "each tar file in it is a class";
    Describe(shards_.split, shards_.InWords(), classes);
  }

  void Read(const Visit& visit) override {
    double done = 0;
    for (const std::string& path : shards_.paths) {
      SampleReader(shards_.Open(path), options_).Read(true, [&](Sample& sample) {
        v1::Input input = InputOf(sample);
        if (names_are_classes_) input.set_class_name(ToWire(ShardStem(path)));
        if (!shards_.is_one_file) input.set_id(ToWire(path + "/") + input.id());
        visit(input, (done + sample.fraction) / static_cast<double>(shards_.paths.size()));
        return true;
      });
      ++done;
    }
  }

 private:
  v1::Input InputOf(Sample& sample) const {
    v1::Input input;
    if (!sample.image) {
      input.set_id(ToWire(sample.key));
      input.set_unreadable("the sample has no image");
      return input;
    }
    input = std::move(*sample.image);
    if (!IsMissingLabel(sample.label) && sample.label != "-1") input.set_class_name(ToWire(sample.label));
    if (has_labels_ && options_.needs_labels && input.class_name().empty())
      input.set_unreadable(sample.fault.empty() ? "the sample has no label" : ToWire(sample.fault));
    return input;
  }

  Shards shards_;
  SourceOptions options_;
  bool has_labels_ = false;
  bool names_are_classes_ = false;
};

}  // namespace

bool IsWebDataset(const SharedFile& file, const SourceOptions& options, bool must_have_labels) {
  if (options.IsPlain() || file->Part(0, 2) == "PK") return false;
  const Foretaste taste = TasteShard(file, options);
  return must_have_labels ? !taste.label_source.empty() : taste.has_images;
}

std::unique_ptr<Source> OpenWebDataset(Shards shards, const SourceOptions& options) {
  return std::make_unique<WebDatasetSource>(std::move(shards), options);
}

}  // namespace hack
