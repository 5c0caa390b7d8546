

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "client/output/console.h"
#include "client/sources/formats.h"
#include "client/sources/gzip_reader.h"
#include "proto/layout/words.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::string_view kBytesMagic = "\0\0\x08"sv;  // the number of dimensions follows
constexpr std::uint64_t kLongestSide = 16'384;

// An IDX file of bytes, past its header.
class IdxFile {
 public:
  IdxFile(fs::path path, std::size_t dimensions, std::string_view contents)
      : path_(std::move(path)), reader_(path_) {
    if (reader_.Read(4) != std::string(kBytesMagic) + static_cast<char>(dimensions)) {
      throw Fault(fmt::format("is not an IDX file of {}", contents));
    }
    while (extents_.size() < dimensions) {
      std::uint64_t extent = 0;
      for (const char byte : Read(4)) extent = extent << 8 | static_cast<std::uint8_t>(byte);
      extents_.push_back(extent);
    }
  }

  std::string Read(std::size_t count) {
    std::string bytes = reader_.Read(count);
    if (bytes.size() < count) throw Damaged();
    return bytes;
  }

  void CheckEnd() {
    if (!reader_.EndsWhole()) throw Damaged();
  }

  std::uint64_t extent(std::size_t dimension) const { return extents_.at(dimension); }
  BrokenSource Fault(std::string_view fault) const { return {path_, fault}; }

 private:
  BrokenSource Damaged() const { return Fault("is truncated or damaged; fetch it again"); }

  fs::path path_;
  GzipReader reader_;
  std::vector<std::uint64_t> extents_;
};

std::optional<fs::path> LabelsBeside(const fs::path& images) {
  const std::string stem = (images.extension() == ".gz" ? images.stem() : images.filename()).string();
  const std::string name = absl::StrReplaceAll(stem, {{"images", "labels"}, {"idx3", "idx1"}});
  for (const char* suffix : {"", ".gz"}) {
    fs::path labels = fs::path(images).replace_filename(name + suffix);
    if (name != stem && fs::exists(labels)) return labels;
  }
  return std::nullopt;
}

class IdxSource : public Source {
 public:
  explicit IdxSource(const fs::path& path)
      : images_(path, 3, "images; name the images file, and the labels are found beside it") {
    for (const std::uint64_t side : {images_.extent(1), images_.extent(2)}) {
      if (side == 0 || side > kLongestSide)
        throw images_.Fault(fmt::format("is damaged: it gives an image a side of {}", side));
    }
    const std::optional<fs::path> labels = LabelsBeside(path);
    if (!labels) {
      Warn(ToWire(
          fmt::format("no labels file lies beside '{}', so its images have no classes", path.string())));
    } else if (const IdxFile& file = labels_.emplace(*labels, 1, "labels");
               file.extent(0) != images_.extent(0)) {
      throw file.Fault(fmt::format("has {} labels for {} images", file.extent(0), images_.extent(0)));
    }
  }

  void Read(const Visit& visit) override {
    const std::uint64_t count = images_.extent(0);
    for (std::uint64_t index = 0; index < count; ++index) {
      v1::Input input;
      input.set_id(std::to_string(index));
      if (labels_) input.set_class_name(std::to_string(static_cast<std::uint8_t>(labels_->Read(1).front())));
      SetPixels(input, images_.extent(2), images_.extent(1), 1,
                images_.Read(images_.extent(1) * images_.extent(2)));
      visit(input, static_cast<double>(index + 1) / static_cast<double>(count));
    }
    images_.CheckEnd();
    if (labels_) labels_->CheckEnd();
  }

  std::string ClassesInWords() const {
    return labels_ ? "the classes are the numbers in its IDX file of labels" : "the images are one class";
  }

 private:
  IdxFile images_;
  std::optional<IdxFile> labels_;
};

}  // namespace

bool IsIdx(const fs::path& file) { return GzipReader(file).Read(kBytesMagic.size()) == kBytesMagic; }

std::unique_ptr<Source> TryIdxFolder(const fs::path& folder, const SourceOptions& options) {
  std::map<std::string, fs::path> by_split;  // "train" for train-images-idx3-ubyte.gz
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (name.find("idx3") == std::string::npos || IsLitter(name) || !entry.is_regular_file(error) ||
        !IsIdx(entry))
      continue;
    by_split[name.substr(0, name.find("-images"))] = entry.path();
  }
  if (by_split.empty()) return nullptr;
  WarnOfOtherFiles(folder, "IDX files",
                   [](std::string_view name) { return name.find("idx") != std::string_view::npos; });
  if (by_split.size() == 1 && options.split.empty()) return OpenIdx(by_split.begin()->second);
  const auto keys = std::views::keys(by_split);
  const std::set names(keys.begin(), keys.end());
  if (const auto split = ChooseFileSplit(names, options, folder)) {
    auto source = std::make_unique<IdxSource>(by_split.at(split->chosen));
    source->Describe(split, SplitInWords(split, folder.string()), source->ClassesInWords());
    return source;
  }
  throw BrokenSource(folder, fmt::format("holds several sets of IDX images; pick one with --split: {}",
                                         fmt::join(keys, ", ")));
}

std::unique_ptr<Source> OpenIdx(const fs::path& images) {
  auto source = std::make_unique<IdxSource>(images);
  source->Describe({}, SplitInWords({}, images.string()), source->ClassesInWords());
  return source;
}

}  // namespace hack
