#include "client/sources/file_finder.h"

#include <algorithm>

namespace hack {
namespace {

// A table may lie at the top of a whole disk.
constexpr int kDeepestSearch = 4;

std::string_view StemOf(std::string_view path) {
  return IsPictureName(path) ? WithoutExtension(BaseName(path)) : BaseName(path);
}

bool HasEnding(std::string_view path, std::string_view name) {
  return path == name || path.ends_with("/" + std::string(name));
}

}  // namespace

std::vector<std::string> FileFinder::Index() const {
  std::vector<std::string> pictures;
  const auto wanted = [&](const std::string& path) {
    const SplitRole role = RoleIn(FolderOf(path));
    return std::ranges::count(path, '/') <= kDeepestSearch && !path.starts_with('.') &&
           (role_ == SplitRole::kNone || role == SplitRole::kNone || role == role_) &&
           (path.ends_with('/') || !IsCompanionName(path));
  };
  volume_.List(wanted, [&](const std::string& path, const std::string& fault) {
    if (fault.empty() && !path.ends_with('/')) pictures.push_back(path);
  });
  std::ranges::stable_sort(pictures, {}, StemOf);
  return pictures;
}

std::vector<std::string> FileFinder::Find(const std::string& name) {
  if (!pictures_) pictures_ = Index();
  std::vector<std::string> fitting;
  for (const std::string& path : std::ranges::equal_range(*pictures_, StemOf(name), {}, StemOf)) {
    if (HasEnding(path, name) || HasEnding(WithoutExtension(path), name)) fitting.push_back(path);
  }
  return fitting;
}

}  // namespace hack
