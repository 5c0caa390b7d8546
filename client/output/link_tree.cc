#include "client/output/link_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "client/errors/failure.h"
#include "client/output/whole_file.h"
#include "proto/wire/text.h"

namespace hack {
namespace {

namespace fs = std::filesystem;

Failure Fault(const fs::path& path, std::string_view fault) {
  return Failure(ToWire(fmt::format("'{}' {}", path.string(), fault)));
}

// One part of a path, which cannot lead out of the folder that it is in.
std::string Contained(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name.empty() || name == "." || name == ".." ? "_" + name : name;
}

// "train/cats/young/1.jpg" in the class "cats" is "cats/young/1.jpg".
fs::path PlaceFor(const fs::path& path, const std::string& old_class, const std::string& new_class) {
  const fs::path folders = path.relative_path().parent_path();
  const auto named = std::ranges::find(folders, fs::path(old_class));
  fs::path place = Contained(new_class);
  for (auto part = named == folders.end() ? folders.begin() : std::next(named); part != folders.end(); ++part)
    place /= Contained(*part);
  return place / Contained(path.filename());
}

}  // namespace

LinkTree::LinkTree(const fs::path& source, fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  if (!fs::is_directory(source, error))
    throw Fault(source, "is not a folder; --source is the one that the ranking's paths start from");
  source_ = fs::canonical(source);
  if (fs::exists(folder_, error) && !(fs::is_directory(folder_) && fs::is_empty(folder_)))
    throw Fault(folder_, "is not an empty folder; name a new one for the links");
}

void LinkTree::RequireOutside(const fs::path& images) const {
  if ((fs::weakly_canonical(fs::absolute(folder_)) / "")
          .native()
          .starts_with((fs::canonical(images) / "").native()))
    throw Fault(folder_, "is inside the source, where it would become a class; name a folder elsewhere");
}

void LinkTree::Add(const std::string& path, const std::string& old_class, const std::string& new_class) {
  const fs::path target = source_ / path;
  std::error_code error;
  if (!fs::is_regular_file(target, error) && path.find('#') != std::string::npos)
    throw Fault(path,
                "is a box or a row, and no file that could be linked to; leave --link-into out to list the "
                "selection");
  if (!fs::is_regular_file(target, error))
    throw Fault(target,
                "is not there, so no links were made; it may have been moved, lie in an archive, or be under "
                "another --source");
  const fs::path wanted = PlaceFor(path, old_class, new_class);
  fs::path place = wanted;
  for (int number = 2; !targets_.try_emplace(place, target).second; ++number)
    place.replace_filename(
        fmt::format("{}-{}{}", wanted.stem().string(), number, wanted.extension().string()));
}

void LinkTree::Create() const {
  PrepareFolder(folder_);
  for (const auto& [place, target] : targets_) {
    // In path order a link comes just before anything that would be written through it.
    if (const auto next = targets_.upper_bound(place);
        next != targets_.end() && next->first.native().starts_with((place / "").native()))
      throw Fault(folder_ / place, "would be both a link and a folder");
    fs::create_directories((folder_ / place).parent_path());
    fs::create_symlink(target, folder_ / place);
  }
}

}  // namespace hack
