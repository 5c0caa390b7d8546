#include "client/volumes/folder.h"

#include <algorithm>

#include "client/errors/broken_source.h"
#include "client/volumes/image_file.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

class LocalFolder : public FolderVolume {
 public:
  LocalFolder(const fs::path& folder, const VolumeOptions& options)
      : FolderVolume(folder), options_(options) {}

  void Attach(const std::string& path, v1::Input& input) override {
    options_.in_place ? input.set_server_path(ToWire((here_ / name() / path).string()))
                      : ReadImageFile(name() / path, options_.max_file_bytes, input);
  }

  SharedFile Open(const std::string& path) override { return OpenLocalFile(name() / path); }

  bool Has(const std::string& path) override {
    std::error_code error;
    return fs::exists(name() / path, error) && !fs::is_directory(name() / path, error);
  }

 protected:
  Listing ListFolder(const std::string& path) const override {
    const fs::path folder = here_ / name() / path;
    std::error_code error;
    Listing listing{.real_path = fs::canonical(folder, error)};
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code dangling;
      listing.entries.push_back({entry->path().filename(), entry->is_directory(dangling)});
    }
    if (error) listing.fault = error.message();
    std::ranges::sort(listing.entries, {}, &Listing::Entry::name);
    return listing;
  }

 private:
  VolumeOptions options_;
  fs::path here_ = fs::current_path();
};

}  // namespace

// `trail` has the real paths of the folders that led here.
void FolderVolume::Walk(const std::string& folder, std::vector<std::string> trail, const Filter& wanted,
                        const Found& found) const {
  const Listing listing = ListFolder(folder);
  if (folder.empty() && !listing.fault.empty())
    throw BrokenSource(name(), "cannot be read as a folder: " + FromWire(listing.fault));
  const std::string real = (fs::path(listing.real_path) / "").string();
  const bool loops =
      std::ranges::any_of(trail, [&](const std::string& outer) { return outer.starts_with(real); });
  if (!listing.fault.empty() || loops) {
    return found(folder.substr(0, folder.size() - 1), listing.fault.empty()
                                                          ? "a link to a folder that contains it"
                                                          : "the folder cannot be read: " + listing.fault);
  }
  trail.push_back(real);
  bool is_empty = !folder.empty();
  for (const Listing::Entry& entry : listing.entries) {
    if (IsLitter(entry.name)) continue;
    is_empty = false;
    const std::string path = folder + entry.name + (entry.is_folder ? "/" : "");
    if (wanted(path)) entry.is_folder ? Walk(path, trail, wanted, found) : found(path, "");
  }
  if (is_empty) found(folder, "");
}

std::unique_ptr<Volume> OpenLocalFolder(const fs::path& folder, const VolumeOptions& options) {
  return std::make_unique<LocalFolder>(folder, options);
}

}  // namespace hack
