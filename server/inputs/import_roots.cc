#include "server/inputs/import_roots.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <deque>
#include <fstream>
#include <memory>

#include "core/errors/error.h"

namespace hack {

namespace fs = std::filesystem;

namespace {

// It is the daemon's trouble, and says nothing about the file.
void RequireNoShortage(bool succeeded) {
  if (!succeeded && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
    throw std::system_error(errno, std::generic_category(), "the daemon cannot open a file");
}

}  // namespace

// A handle on what a path leads to, which can be examined without being opened for reading.
class ImportRoots::Opened {
 public:
  Opened(const ImportRoots& roots, const fs::path& path) : roots_(roots) {
    if (!path.is_absolute()) throw Outside();
    std::error_code error;
    // Most paths have neither links nor dots, and so are their own real paths.
    if (!MoveTo(AT_FDCWD, path, 0) || fs::read_symlink(handle(), error) != path) Walk(path);
    real_path_ = fs::read_symlink(handle(), error);
    if (!roots.Contains(real_path_)) throw Outside();
  }

  fs::path handle() const { return "/proc/self/fd/" + std::to_string(descriptor_->number); }
  const fs::path& real_path() const { return real_path_; }

 private:
  struct Descriptor {
    int number;
    ~Descriptor() { close(number); }
  };

  // Of a name on the way. The caller may have made a link that lies in its own folders.
  enum class Source : std::uint8_t { kCaller, kLinkInside, kLinkOutside };

  Error Outside() const {
    return {ErrorCode::kConflict, std::string("it leads to nothing under ") + roots_.description_};
  }

  bool MoveTo(int folder, const fs::path& path, int flags) {
    const int number = openat(folder, path.c_str(), O_PATH | O_CLOEXEC | flags);
    RequireNoShortage(number >= 0);
    if (number >= 0) descriptor_ = std::make_shared<Descriptor>(number);
    return number >= 0;
  }

  // Follows the path one name at a time. Outside the roots every failure looks the same, and so does a ".."
  // there, which would show that the folder before it exists.
  void Walk(const fs::path& path) {
    constexpr int kMostLinks = 40;
    std::deque<std::pair<fs::path, Source>> names;
    const auto put_first = [&](const fs::path& more, Source source) {
      for (auto name = more.end(); name != more.begin();) names.emplace_front(*--name, source);
    };
    put_first(path, Source::kCaller);
    fs::path place;
    for (int links = 0; !names.empty();) {
      const auto [name, source] = std::move(names.front());
      names.pop_front();
      const bool is_in_link = source != Source::kCaller;
      if (name == ".." && source != Source::kLinkOutside && !roots_.Contains(place) &&
          !roots_.LeadsToARoot(place))
        throw Outside();
      const std::shared_ptr<Descriptor> folder = descriptor_;
      if (!MoveTo(name.is_absolute() ? AT_FDCWD : folder->number, name.empty() ? "." : name, O_NOFOLLOW))
        Refuse(errno, place, is_in_link);
      std::array<char, PATH_MAX> target{};
      if (readlinkat(descriptor_->number, "", target.data(), target.size() - 1) < 0) {
        place = name == ".." ? place.parent_path() : (name.empty() || name == "." ? place : place / name);
        continue;
      }
      if (++links > kMostLinks) Refuse(ELOOP, place, is_in_link);
      descriptor_ = folder;
      put_first(target.data(), roots_.Contains(place) ? Source::kLinkInside : Source::kLinkOutside);
    }
  }

  [[noreturn]] void Refuse(int cause, const fs::path& place, bool is_in_link) const {
    if (!roots_.Contains(place)) throw Outside();
    if (cause != ENOENT)
      throw Error(ErrorCode::kInvalid, std::string("the file cannot be read: ") + std::strerror(cause));
    throw Error(ErrorCode::kNotFound,
                is_in_link ? "a dangling link: its target is missing" : "there is no such file");
  }

  const ImportRoots& roots_;
  std::shared_ptr<Descriptor> descriptor_;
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

bool ImportRoots::LeadsToARoot(const fs::path& real_path) const {
  const std::string path = real_path / "";
  return std::ranges::any_of(roots_, [&](const std::string& root) { return root.starts_with(path); });
}

std::string ImportRoots::Read(const fs::path& path, const Limits& limits) const {
  const Opened file(*this, path);
  if (!fs::is_regular_file(file.handle())) throw Error(ErrorCode::kInvalid, "not a regular file");
  const auto size = static_cast<std::int64_t>(fs::file_size(file.handle()));
  limits.CheckFileSize(size);
  std::string bytes(size, '\0');
  if (!std::ifstream(file.handle(), std::ios::binary).read(bytes.data(), size)) {
    RequireNoShortage(false);
    throw Error(ErrorCode::kInvalid, std::string("the file cannot be read: ") + std::strerror(errno));
  }
  return bytes;
}

bool ImportRoots::Reaches(const fs::path& path) const {
  try {
    const Opened opened(*this, path);
    return true;
  } catch (const Error&) {
    return false;
  }
}

FolderListing ImportRoots::List(const fs::path& folder) const {
  const Opened opened(*this, folder);
  FolderListing listing{.real_path = opened.real_path()};
  std::error_code error;
  for (fs::directory_iterator entry(opened.handle(), error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code dangling;
    const bool is_folder =
        entry->is_directory(dangling) && Reaches(opened.real_path() / entry->path().filename());
    listing.entries.push_back({entry->path().filename(), is_folder});
  }
  if (error) throw Error(ErrorCode::kInvalid, error.message());
  std::ranges::sort(listing.entries, {}, &FolderListing::Entry::name);
  return listing;
}

}  // namespace hack
