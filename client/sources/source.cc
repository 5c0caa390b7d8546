#include "client/sources/source.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "client/sources/formats.h"
#include "client/sources/image_file.h"
#include "proto/wire/resource_name.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

class OneImage : public Source {
 public:
  OneImage(fs::path path, std::int64_t max_bytes) : path_(std::move(path)), max_bytes_(max_bytes) {}

  void Read(const Visit& visit) override {
    v1::Input input;
    input.set_id(ToWire(path_.string()));
    ReadImageFile(path_, max_bytes_, input);
    visit(input, 1);
  }

  bool IsOneImage() const override { return true; }

 private:
  fs::path path_;
  std::int64_t max_bytes_;
};

// The first bytes of a regular file.
std::string HeadOf(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return "";
  std::string head(512, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  return head;
}

void RefuseOtherFormats(const fs::path& path, std::string_view head) {
  if (head.starts_with("PAR1")) {
    throw BrokenSource(
        path,
        "is Parquet, which cannot be read; write its images to class folders, or its embeddings to .npy");
  }
  if (head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5) {
    throw BrokenSource(path,
                       "is a Python pickle, which is not safe to read; for CIFAR, use its binary version");
  }
}

std::unique_ptr<Source> OpenAnyFolder(const fs::path& folder, const SourceOptions& options) {
  for (const char* name : {"data_batch_1", "test_batch", "train"})
    RefuseOtherFormats(folder / name, HeadOf(folder / name));
  if (auto source = TryIdxFolder(folder, options)) return source;
  if (auto source = TryCifarFolder(folder, options)) return source;
  return OpenFolder(LocalTree(options), folder, options.split);
}

}  // namespace

BrokenSource::BrokenSource(const fs::path& path, std::string_view fault)
    : Failure(ToWire(fmt::format("'{}' {}", path.string(), fault))) {}

std::unique_ptr<Source> OpenSource(const fs::path& path, const SourceOptions& options) {
  const std::string head = HeadOf(path);
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  const bool is_array = head.starts_with("\x93NUMPY");
  if (!options.labels.empty() && !is_array)
    throw BrokenSource(path, "is not a .npy file, which --labels is for");
  if (std::error_code error; fs::is_directory(path, error)) return OpenAnyFolder(path, options);
  const bool is_idx = !head.empty() && IsIdx(path);
  if (!is_idx && IsArchive(head)) return OpenArchive(path, options);
  if (!options.split.empty()) throw BrokenSource(path, "has no splits; --split is for folders and archives");
  RefuseOtherFormats(path, head);
  if (is_idx) return OpenIdx(path);
  if (is_array) return OpenArray(path, options);
  if (!head.empty() && (extension == ".csv" || extension == ".tsv")) return OpenManifest(path, options);
  if (auto source = extension == ".bin" ? TryCifar({path}) : nullptr) return source;
  if (!head.empty() && path.filename().string().find("_batch") != std::string::npos && extension == ".bin") {
    throw BrokenSource(path, "is truncated, or is not a CIFAR batch");
  }
  return std::make_unique<OneImage>(path, options.max_file_bytes);
}

std::string NameFor(const fs::path& source) {
  fs::path path = fs::absolute(source).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (std::error_code error; !fs::is_directory(path, error)) {
    path = (path.stem().extension() == ".tar" ? path.stem() : path).stem();
  }
  std::string name = path.filename().string();
  std::ranges::replace_if(name, [](char letter) { return !IsValidName({&letter, 1}); }, '_');
  return name.empty() ? "images" : ToWire(name);
}

}  // namespace hack
