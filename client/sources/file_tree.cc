#include "client/sources/file_tree.h"

#include <algorithm>

#include "client/sources/image_file.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

class LocalFiles : public FileTree {
 public:
  explicit LocalFiles(const SourceOptions& options)
      : max_bytes_(options.max_file_bytes), in_place_(options.in_place) {}

  Listing List(const fs::path& folder) const override {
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

  void Attach(const fs::path& file, v1::Input& input) const override {
    in_place_ ? input.set_server_path(ToWire((here_ / file).string()))
              : ReadImageFile(file, max_bytes_, input);
  }

 private:
  std::int64_t max_bytes_;
  bool in_place_;
  fs::path here_ = fs::current_path();
};

}  // namespace

std::unique_ptr<FileTree> LocalTree(const SourceOptions& options) {
  return std::make_unique<LocalFiles>(options);
}

}  // namespace hack
