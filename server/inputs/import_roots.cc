#include "server/inputs/import_roots.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "core/errors/error.h"

namespace hack {

namespace fs = std::filesystem;

// A handle on what a path leads to, which can be examined without being opened for reading.
class ImportRoots::Opened {
 public:
  Opened(const ImportRoots& roots, const fs::path& path)
      : descriptor_(path.is_absolute() ? open(path.c_str(), O_PATH | O_CLOEXEC) : -1) {
    const int cause = errno;
    std::error_code error;
    real_path_ =
        descriptor_ >= 0 ? fs::read_symlink(handle(), error) : fs::canonical(NearestThatExists(path), error);
    if (descriptor_ >= 0 && roots.Contains(real_path_)) return;
    if (descriptor_ >= 0) close(descriptor_);
    const bool is_link = descriptor_ < 0 && fs::is_symlink(path, error);
    if (!path.is_absolute() || !roots.Contains(is_link ? fs::path("/") : real_path_)) {
      throw Error(ErrorCode::kConflict, std::string("it leads to nothing under ") + roots.description_);
    }
    if (cause != ENOENT)
      throw Error(ErrorCode::kInvalid, std::string("the file cannot be read: ") + std::strerror(cause));
    throw Error(ErrorCode::kNotFound,
                is_link ? "a dangling link: its target is missing" : "there is no such file");
  }
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { close(descriptor_); }

  fs::path handle() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
  const fs::path& real_path() const { return real_path_; }

 private:
  // A dangling link counts, so that a path through one has no real place.
  static fs::path NearestThatExists(fs::path path) {
    std::error_code error;
    path = path.parent_path();
    while (path.has_relative_path() && !fs::exists(fs::symlink_status(path, error)))
      path = path.parent_path();
    return path;
  }

  int descriptor_;
  fs::path real_path_;
};

ImportRoots::ImportRoots(const std::vector<fs::path>& roots, const fs::path& hidden)
    : hidden_(hidden.empty() ? "" : (fs::weakly_canonical(hidden) / "").string()) {
  for (const fs::path& root : roots) roots_.push_back((fs::canonical(root) / "").string());
}

// Links in `folders` are not followed: whoever may write beside one could point it at another's files.
ImportRoots ImportRoots::Within(const std::vector<std::string>& folders) const {
  ImportRoots narrowed = *this;
  narrowed.description_ = "this token's folders in the import roots (hackd token add --folder)";
  narrowed.roots_.clear();
  for (const std::string& named : folders) {
    const std::string folder = fs::path(named).lexically_normal() / "";
    for (const std::string& root : roots_) {
      if (folder.starts_with(root) || root.starts_with(folder))
        narrowed.roots_.push_back(std::max(folder, root));
    }
  }
  return narrowed;
}

bool ImportRoots::Contains(const fs::path& real_path) const {
  const std::string path = real_path / "";
  return (hidden_.empty() || !path.starts_with(hidden_)) &&
         std::ranges::any_of(roots_, [&](const std::string& root) { return path.starts_with(root); });
}

std::string ImportRoots::Read(const fs::path& path, const Limits& limits) const {
  const Opened file(*this, path);
  if (!fs::is_regular_file(file.handle())) throw Error(ErrorCode::kInvalid, "not a regular file");
  const auto size = static_cast<std::int64_t>(fs::file_size(file.handle()));
  limits.CheckFileSize(size);
  std::string bytes(size, '\0');
  if (!std::ifstream(file.handle(), std::ios::binary).read(bytes.data(), size)) {
    throw Error(ErrorCode::kInvalid, std::string("the file cannot be read: ") + std::strerror(errno));
  }
  return bytes;
}

FolderListing ImportRoots::List(const fs::path& folder) const {
  const Opened opened(*this, folder);
  FolderListing listing{.real_path = opened.real_path()};
  std::error_code error;
  for (fs::directory_iterator entry(opened.handle(), error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code dangling;
    const bool is_folder = entry->is_directory(dangling) && Contains(fs::canonical(entry->path(), dangling));
    listing.entries.push_back({entry->path().filename(), is_folder});
  }
  if (error) throw Error(ErrorCode::kInvalid, error.message());
  std::ranges::sort(listing.entries, {}, &FolderListing::Entry::name);
  return listing;
}

}  // namespace hack
