#include "client/sources/source.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/failure.h"
#include "client/sources/folder_source.h"
#include "client/sources/idx_source.h"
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

}  // namespace

std::unique_ptr<Source> OpenSource(const fs::path& path, const SourceOptions& options) {
  std::error_code error;
  if (fs::is_directory(path, error)) {
    if (const std::optional<fs::path> images = FindIdxImages(path, options.split)) return OpenIdx(*images);
    return OpenFolder(path, options);
  }
  if (!options.split.empty()) {
    throw Failure(fmt::format("--split needs a folder that holds several splits, and '{}' is no folder",
                              ToWire(path.string())));
  }
  if (fs::is_regular_file(path, error) && IsIdx(path)) return OpenIdx(path);
  return std::make_unique<OneImage>(path, options.max_file_bytes);
}

std::string NameFor(const fs::path& source) {
  fs::path path = fs::absolute(source).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  std::error_code error;
  if (!fs::is_directory(path, error))
    path = (path.extension() == ".gz" || path.extension() == ".xz" ? path.stem() : path).stem();
  std::string name = path.filename().string();
  std::ranges::replace_if(name, [](char letter) { return !IsValidName({&letter, 1}); }, '_');
  return name.empty() ? "images" : ToWire(name);
}

}  // namespace hack
