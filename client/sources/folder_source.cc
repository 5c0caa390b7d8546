#include "client/sources/folder_source.h"

#include <algorithm>
#include <vector>

#include "client/failure.h"
#include "client/output/console.h"
#include "client/sources/image_file.h"
#include "client/sources/layout.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::string name;
  bool is_folder = false;

  auto operator<=>(const Entry&) const = default;
};

std::vector<Entry> List(const fs::path& folder, std::error_code& error) {
  std::vector<Entry> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code dangling;
    std::string name = entry->path().filename().string();
    if (!IsLitter(name)) entries.push_back({std::move(name), entry->is_directory(dangling)});
  }
  std::ranges::sort(entries);
  return entries;
}

class FolderSource : public Source {
 public:
  FolderSource(fs::path root, const SourceOptions& options)
      : root_(std::move(root)), max_bytes_(options.max_file_bytes) {
    std::error_code error;
    std::set<std::string> folders;
    for (const Entry& entry : List(root_, error)) {
      if (entry.is_folder) folders.insert(entry.name);
    }
    if (error) throw Failure(ToWire("cannot read the folder '" + root_.string() + "': " + error.message()));
    if (const auto split = ChooseSplit(folders, options.split, root_.string())) start_ = *split + "/";
  }

  void Read(const Visit& visit) override {
    double count = 0;
    Walk(start_, {}, [&](const std::string& path, const std::string& /*fault*/) {
      count += path.ends_with('/') ? 0 : 1;
    });
    double done = 0;
    Walk(start_, {}, [&](const std::string& path, const std::string& fault) {
      if (path.ends_with('/')) return Warn(ToWire("the class folder '" + path + "' is empty"));
      v1::Input input;
      input.set_id(ToWire(path));
      if (const std::size_t slash = path.find('/', start_.size()); slash != std::string::npos) {
        input.set_class_name(ToWire(path.substr(start_.size(), slash - start_.size())));
      }
      fault.empty() ? ReadImageFile(root_ / path, max_bytes_, input) : input.set_unreadable(fault);
      visit(input, std::min(++done / count, 1.0));
    });
  }

 private:
  using Found = std::function<void(const std::string& path, const std::string& fault)>;

  // Finds each file under `prefix`, each folder that cannot be entered (with its fault), and each empty
  // class folder (with a slash at its end). `trail` has the real paths of the folders that led here.
  // Returns whether it found anything.
  bool Walk(const std::string& prefix, std::vector<std::string> trail, const Found& found) const {
    std::error_code error;
    const std::string real = (fs::canonical(root_ / prefix, error) / "").string();
    const std::string path = prefix.substr(0, prefix.size() - 1);
    if (!error &&
        std::ranges::any_of(trail, [&](const std::string& outer) { return outer.starts_with(real); })) {
      found(path, "a link to a folder that contains it");
      return true;
    }
    trail.push_back(real);
    const std::vector<Entry> entries = List(root_ / prefix, error);
    bool any = static_cast<bool>(error);
    if (error) found(path, "the folder cannot be read: " + error.message());
    for (const Entry& entry : entries) {
      if (!entry.is_folder) found(prefix + entry.name, "");
      const bool has_files = !entry.is_folder || Walk(prefix + entry.name + "/", trail, found);
      if (!has_files && prefix == start_) found(prefix + entry.name + "/", "");
      any |= has_files;
    }
    return any;
  }

  fs::path root_;
  std::string start_;  // "train/", or empty
  std::int64_t max_bytes_;
};

}  // namespace

std::unique_ptr<Source> OpenFolder(const fs::path& folder, const SourceOptions& options) {
  return std::make_unique<FolderSource>(folder, options);
}

}  // namespace hack
