#include "client/annotations/sidecars.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/errors/broken_source.h"
#include "client/tables/csv_reader.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

constexpr std::int64_t kLongestSidecar = 16 << 20;
constexpr int kSidecarsTried = 16;  // that are not empty

bool HasSoundBox(const v1::Input& input) {
  return std::ranges::any_of(input.boxes(), [](const v1::Box& box) { return box.unreadable().empty(); });
}

}  // namespace

Sidecars::Sidecars(const AnnotatedTree& tree, std::string extension)
    : tree_(tree), extension_(std::move(extension)) {}

std::int64_t Sidecars::CountIn(const std::string& folder) const {
  const Census* const found = tree_.layout.census().Find(folder);
  if (found == nullptr) return 0;
  return extension_ == ".xml" ? found->xml_files : found->text_files;
}

// "a/images/b/" has its files in "a/labels/b/", "a/Annotations/b/" or the like, or else beside the pictures.
std::optional<std::string> Sidecars::FolderFor(const std::string& pictures) const {
  const std::vector<std::string> parts = absl::StrSplit(pictures, '/');
  for (auto part = parts.end() - 1; part-- != parts.begin();) {
    if (!IsGenericName(*part)) continue;
    const std::string above = part == parts.begin() ? "" : absl::StrJoin(parts.begin(), part, "/") + "/";
    for (const auto& [name, sibling] : tree_.layout.census().Find(above)->folders) {
      std::string folder = above + name + "/" + absl::StrJoin(part + 1, parts.end(), "/");
      if (IsAnnotationsName(name) && CountIn(folder) > 0) return folder;
    }
  }
  return CountIn(pictures) > 0 ? std::optional(pictures) : std::nullopt;
}

void Sidecars::Pair(const std::string& path, const Census& folder) {
  if (!tree_.layout.Holds(path)) return;
  if (const auto paired = folder.own.pictures > 0 ? FolderFor(path) : std::nullopt)
    folder_for_[path] = *paired;
  for (const auto& [name, inner] : folder.folders) Pair(path + name + "/", inner);
}

std::string Sidecars::FileFor(const std::string& picture) const {
  const auto folder = folder_for_.find(FolderOf(picture));
  return folder == folder_for_.end()
             ? ""
             : folder->second + std::string(WithoutExtension(BaseName(picture))) + extension_;
}

std::vector<std::string> Sidecars::Folders() const {
  std::set<std::string> folders;
  for (const auto& [pictures, folder] : folder_for_) folders.insert(folder);
  return {folders.begin(), folders.end()};
}

std::string Sidecars::FoldersInWords() const {
  return Folders() == std::vector<std::string>{""} ? "the folder" : SomeOf(Folders());
}

std::optional<std::string> Sidecars::TextOf(const std::string& path) const {
  const SharedFile file = path.empty() ? nullptr : tree_.volume.Open(path);
  return file ? std::optional(file->Part(TextStart(*file), kLongestSidecar)) : std::nullopt;
}

bool Sidecars::Detect() {
  const Census& census = tree_.layout.census();
  Pair("", census);
  if (folder_for_.empty()) return false;
  const std::vector<std::string> folders = Folders();
  tree_.volume.Expect([&](const std::string& path) {
    return path.ends_with(extension_) && std::ranges::binary_search(folders, FolderOf(path));
  });
  // A stray file of notes beside class folders does not make them a data set of boxes.
  int sound = 0;
  int tried = 0;
  bool lie_apart = true;
  for (const auto& [folder, own] : folder_for_) {
    lie_apart &= folder != own;
    for (const std::string& name : census.Find(folder)->some_pictures) {
      const std::optional<std::string> text =
          tried < kSidecarsTried ? TextOf(FileFor(folder + name)) : std::nullopt;
      v1::Input input;
      if (!text) continue;
      tried += !Parse(*text, input).empty() || input.boxes_size() > 0 ? 1 : 0;
      sound += HasSoundBox(input) ? 1 : 0;
    }
  }
  return sound > 0 || (lie_apart && tried == 0);
}

// A folder of their own shows that boxes are meant, however few there are yet.
bool Sidecars::Covers(const std::string& path) {
  const std::string file = FileFor(path);
  return !file.empty() && (FolderOf(file) != FolderOf(path) || tree_.volume.Has(file));
}

bool Sidecars::Annotate(const std::string& path, v1::Input& input) {
  const std::string file = FileFor(path);
  const std::optional<std::string> text = TextOf(file);
  if (!text) {
    input.set_unreadable(
        ToWire(file.empty() ? "it has no box" : fmt::format("it has no box: there is no '{}'", file)));
    return false;
  }
  read_.push_back(std::hash<std::string>()(file));
  std::string fault = Parse(*text, input);
  if (fault.empty() && input.boxes().empty()) fault = "gives it no box";
  if (fault.empty()) return true;
  input.clear_boxes();
  input.set_unreadable(ToWire(fmt::format("'{}' {}", file, fault)));
  return true;
}

void Sidecars::ForEachMissing(const std::function<void(const std::string&, const std::string&)>& visit) {
  std::vector<std::string> folders = Folders();
  // One that all splits share has files for pictures that were left out.
  std::erase_if(folders, [&](const std::string& folder) {
    return tree_.layout.split() && RoleIn(folder) == SplitRole::kNone;
  });
  std::int64_t files = 0;
  for (const std::string& folder : folders) files += CountIn(folder);
  if (files <= std::ssize(read_)) return;
  std::ranges::sort(read_);
  const auto leads_there = [&](const std::string& path) {
    if (!path.ends_with('/'))
      return path.ends_with(extension_) && std::ranges::binary_search(folders, FolderOf(path));
    return std::ranges::any_of(folders, [&](const std::string& folder) { return folder.starts_with(path); });
  };
  tree_.volume.List(leads_there, [&](const std::string& path, const std::string& /*fault*/) {
    if (path.ends_with('/') || std::ranges::binary_search(read_, std::hash<std::string>()(path))) return;
    v1::Input input;
    if (Parse(TextOf(path).value_or(""), input).empty() && HasSoundBox(input))
      visit(path, "it has boxes, but there is no image of its name");
  });
}

}  // namespace hack
