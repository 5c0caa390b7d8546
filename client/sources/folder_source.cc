#include <algorithm>
#include <vector>

#include "client/output/console.h"
#include "client/sources/formats.h"
#include "client/sources/layout.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

class FolderSource : public Source {
 public:
  FolderSource(std::unique_ptr<FileTree> tree, fs::path root, const std::string& split)
      : tree_(std::move(tree)), root_(std::move(root)) {
    const Listing top = tree_->List(root_);
    if (!top.fault.empty()) throw BrokenSource(root_, "cannot be read as a folder: " + FromWire(top.fault));
    std::set<std::string> folders;
    for (const Listing::Entry& entry : top.entries) {
      if (entry.is_folder && !IsLitter(entry.name)) folders.insert(entry.name);
    }
    if (const auto chosen = ChooseSplit(folders, split, root_)) {
      start_ = *chosen + "/";
      set_other_splits(SplitsBeside(folders, *chosen));
    }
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
      input.set_class_name(ToWire(ClassOf(path, start_)));
      fault.empty() ? tree_->Attach(root_ / path, input) : input.set_unreadable(fault);
      visit(input, std::min(++done / count, 1.0));
    });
  }

 private:
  using Found = std::function<void(const std::string& path, const std::string& fault)>;

  // Finds each file under `prefix`, each folder that cannot be entered (with its fault), and each empty
  // class folder (with a slash at its end). `trail` has the real paths of the folders that led here.
  // Returns whether it found anything.
  bool Walk(const std::string& prefix, std::vector<std::string> trail, const Found& found) const {
    const Listing listing = tree_->List(root_ / prefix);
    const std::string real = (fs::path(listing.real_path) / "").string();
    const bool loops =
        std::ranges::any_of(trail, [&](const std::string& outer) { return outer.starts_with(real); });
    if (!listing.fault.empty() || loops) {
      found(prefix.substr(0, prefix.size() - 1), listing.fault.empty()
                                                     ? "a link to a folder that contains it"
                                                     : "the folder cannot be read: " + listing.fault);
      return true;
    }
    trail.push_back(real);
    bool any = false;
    for (const Listing::Entry& entry : listing.entries) {
      if (IsLitter(entry.name)) continue;
      if (!entry.is_folder) found(prefix + entry.name, "");
      const bool has_files = !entry.is_folder || Walk(prefix + entry.name + "/", trail, found);
      if (!has_files && prefix == start_) found(prefix + entry.name + "/", "");
      any |= has_files;
    }
    return any;
  }

  std::unique_ptr<FileTree> tree_;
  fs::path root_;
  std::string start_;  // "train/", or empty
};

}  // namespace

std::unique_ptr<Source> OpenFolder(std::unique_ptr<FileTree> tree, const fs::path& folder,
                                   const std::string& split) {
  return std::make_unique<FolderSource>(std::move(tree), folder, split);
}

}  // namespace hack
