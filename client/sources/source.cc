#include "client/sources/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "client/output/console.h"
#include "client/sources/formats.h"
#include "proto/layout/words.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

class OneImage : public Source {
 public:
  OneImage(fs::path path, std::unique_ptr<Volume> folder)
      : path_(std::move(path)), folder_(std::move(folder)) {}

  void Read(const Visit& visit) override {
    v1::Input input;
    input.set_id(ToWire(path_.string()));
    folder_->Attach(path_.filename(), input);
    visit(input, 1);
  }

  bool IsOneImage() const override { return true; }

 private:
  fs::path path_;
  std::unique_ptr<Volume> folder_;
};

// The first bytes of a regular file.
std::string HeadOf(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return "";
  std::string head(512, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return head;
}

void RefusePickle(const fs::path& path, std::string_view head) {
  if (head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) {
    throw BrokenSource(path,
                       "is a Python pickle, which is not safe to read; for CIFAR, use its binary version");
  }
}

std::unique_ptr<Volume> VolumeAt(const fs::path& folder, const SourceOptions& options) {
  return (IsInBucket(folder) ? OpenPrefix : OpenLocalFolder)(folder, VolumeOptionsOf(options));
}

std::unique_ptr<Source> OpenAnyFolder(const fs::path& folder, const SourceOptions& options) {
  for (const char* name : {"data_batch_1", "test_batch", "train"})
    RefusePickle(folder / name, HeadOf(folder / name));
  if (auto source = TryIdxFolder(folder, options)) return source;
  if (auto source = TryCifarFolder(folder, options)) return source;
  return OpenTree(VolumeAt(folder, options), options);
}

// The folder that a table's paths start from.
std::unique_ptr<Volume> ImagesOf(const fs::path& usual, const SourceOptions& options) {
  if (std::error_code error;
      !options.images.empty() && !IsInBucket(options.images) && !fs::is_directory(options.images, error))
    throw BrokenSource(options.images, "is not a folder; --images names the one that holds a table's images");
  return VolumeAt(options.images.empty() ? usual : options.images, options);
}

// A COCO file lies beside its images, or in a folder of annotations beside theirs.
fs::path FolderAround(const fs::path& coco) {
  const fs::path folder =
      IsInBucket(coco) ? coco.parent_path() : fs::absolute(coco).lexically_normal().parent_path();
  return IsAnnotationsName(folder.filename().native()) ? folder.parent_path() : folder;
}

std::unique_ptr<Source> TryTable(const SharedFile& file, std::string_view head,
                                 const SourceOptions& options) {
  const fs::path& path = file->name();
  const std::string extension = ExtensionOf(path.native());
  const bool is_parquet = head.starts_with("PAR1");
  if (is_parquet) {
    // With a column of paths, a list of numbers is more likely a box than an embedding.
    const bool is_manifest =
        !HoldsItsInputs(file, options, false) &&
        OpenTable(file, options.path_column.empty()
                            ? Cells{"path", "file", "filename", "image", "file_name", "image_path"}
                            : Cells{options.path_column});
    if (!is_manifest && options.images.empty())
      return options.split.empty()
                 ? OpenParquet(OneShard(VolumeAt(path.parent_path(), options), path), options)
                 : nullptr;
  }
  if (is_parquet || extension == "csv" || extension == "tsv" || extension == "jsonl" ||
      path.filename() == "val_annotations.txt")
    return OpenManifest(file, ImagesOf(path.parent_path(), options), options);
  if (extension == "json" && options.split.empty())
    return OpenTree(ImagesOf(FolderAround(path), options), options, file);
  return nullptr;
}

std::unique_ptr<Source> TryContainer(const SharedFile& file, std::string_view head,
                                     const SourceOptions& options) {
  const fs::path& path = file->name();
  const std::string extension = ExtensionOf(path.native());
  if (extension == "yaml" || extension == "yml")  // YOLO's
    return OpenTree(VolumeAt(path.has_parent_path() ? path.parent_path() : ".", options), options);
  if (!IsArchive(head)) return nullptr;
  const std::string inner = ExtensionOf(WithoutExtension(path.native()));
  if (extension != "zip" && (inner == "csv" || inner == "tsv" || inner == "jsonl" || inner == "json"))
    throw BrokenSource(path, "is a compressed table; unpack it first");
  if (extension == "npz") return OpenArrays(file, options);
  if (options.split.empty() && IsWebDataset(file, options, true))
    return OpenWebDataset(OneShard(VolumeAt(path.parent_path(), options), path), options);
  return OpenTree(OpenArchive(file, VolumeOptionsOf(options)), options);
}

// A file that cannot be opened is one image, whose row then gives the reason.
SharedFile FileAt(const fs::path& path) {
  return IsInBucket(path) || !HeadOf(path).empty() ? OpenNamedFile(path) : nullptr;
}

}  // namespace

void Source::Describe(const std::optional<SplitChoice>& split, const std::string& split_words,
                      const std::string& class_words) {
  other_splits_ = split ? split->other_splits : std::vector<std::string>();
  summary_ = ToWire(split_words + "; " + class_words);
}

SharedFile OpenNamedFile(const fs::path& path) {
  if (!IsInBucket(path)) return OpenLocalFile(path);
  const bool has_key = path.has_filename() && std::ranges::count(path.native(), '/') > 2;
  return has_key ? OpenPrefix(path.parent_path(), {})->Open(path.filename()) : nullptr;
}

std::unique_ptr<Source> OpenSource(const fs::path& path, const SourceOptions& options) {
  const SharedFile file = FileAt(path);
  const std::string head = file ? file->Part(0, 512) : "";
  const std::string extension = ExtensionOf(path.native());
  const bool is_array = head.starts_with("\x93NUMPY");
  if (!options.labels.empty() && !is_array && extension != "npz")
    throw BrokenSource(path, "is not a .npy file, which --labels is for");
  if (auto source = file ? TryTable(file, head, options) : nullptr) return source;
  if (!options.images.empty())
    throw BrokenSource(path, "is not a table or a COCO file, which --images is for");
  if (IsInBucket(path) && head.empty()) return OpenTree(VolumeAt(path, options), options);
  if (std::error_code error; fs::is_directory(path, error)) return OpenAnyFolder(path, options);
  const bool is_idx = file && !IsInBucket(path) && IsIdx(path);
  if (auto source = file && !is_idx ? TryContainer(file, head, options) : nullptr) return source;
  if (!options.split.empty()) throw BrokenSource(path, "has no splits; --split is for folders and archives");
  RefusePickle(path, head);
  if (is_idx) return OpenIdx(path);
  if (is_array) return OpenArray(file, nullptr, options);
  if (auto source = extension == "bin" ? TryCifar({path}) : nullptr) return source;
  if (file && path.filename().string().find("_batch") != std::string::npos && extension == "bin")
    throw BrokenSource(path, "is truncated, or is not a CIFAR batch");
  return std::make_unique<OneImage>(path,
                                    VolumeAt(path.parent_path(), {.max_file_bytes = options.max_file_bytes}));
}

void WarnOfOtherFiles(const fs::path& folder, std::string_view format,
                      bool (*belongs)(std::string_view name)) {
  std::set<std::string> others;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!belongs(name) && !IsLitter(name)) others.insert(name);
  }
  if (others.empty()) return;
  Warn(ToWire(fmt::format("'{}' is read as {}, which leaves out {} in it, such as '{}'", folder.string(),
                          format, Counted(std::ssize(others), "other entry", "other entries"),
                          *others.begin())));
}

std::optional<SplitChoice> ChooseFileSplit(const std::set<std::string>& names, const SourceOptions& options,
                                           const fs::path& folder) {
  std::optional<SplitChoice> split = ChooseSplit(names, options.split);
  if (!split && !options.split.empty()) throw BrokenSource(folder, NoSuchSplit(options.split, names).what());
  return split;
}

std::string NameFor(const fs::path& source) {
  fs::path path = fs::absolute(source).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  const bool is_prefix =
      IsInBucket(source) && !IsCompanionName(source.native()) && !IsPictureName(source.native());
  if (std::error_code error; !is_prefix && !fs::is_directory(path, error)) {
    path = (path.stem().extension() == ".tar" ? path.stem() : path).stem();
  }
  std::string name = path.filename().string();
  std::ranges::replace_if(name, [](char letter) { return !IsValidName({&letter, 1}); }, '_');
  return name.empty() ? "images" : ToWire(name);
}

}  // namespace hack
