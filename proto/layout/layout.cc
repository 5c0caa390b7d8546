#include "proto/layout/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "proto/layout/class_names.h"
#include "proto/layout/words.h"

namespace hack {
namespace {

std::set<std::string> FolderNames(const Census& folder) {
  const auto keys = std::views::keys(folder.folders);
  return {keys.begin(), keys.end()};
}

}  // namespace

Layout::Layout(const Census& census, LayoutOptions options) : census_(census), options_(std::move(options)) {
  options_.is_plain ? DescendPlainly() : Descend();
  const Census& start = *census_.Find(trail_.back());
  if (!split_ && !options_.is_plain) {
    for (const auto& [name, folder] : start.folders) FindSplitsUnder(trail_.back() + name + "/", folder);
    splits_are_in_classes_ = split_.has_value();
  }
  if (split_ || options_.split.empty()) return;
  // Name the splits that there are, or else the folders.
  const Layout usual(census, {.is_plain = options_.is_plain, .is_archive = options_.is_archive});
  if (!usual.split_) throw NoSuchSplit(options_.split, FolderNames(start));
  std::set<std::string> names(usual.split_->left_out.begin(), usual.split_->left_out.end());
  names.insert(usual.split_->chosen);
  throw NoSuchSplit(options_.split, names);
}

// Where no file has a picture's extension, as often with DICOM, any file may be one.
bool Layout::HasPictures(const Census& folder) const {
  return (census_.all.pictures > 0 ? folder.all.pictures : folder.all.unknowns) > 0;
}

std::set<std::string> Layout::PictureFolders(const Census& folder) const {
  std::set<std::string> names;
  for (const auto& [name, inner] : folder.folders) {
    // Files of unknown kinds may be pictures too, unless their folder says otherwise.
    const bool may_have = inner.all.unknowns > 0 && !IsAnnotationsName(name) && !name.starts_with('.');
    if (HasPictures(inner) || may_have) names.insert(name);
  }
  return names;
}

std::optional<SplitChoice> Layout::SplitsIn(const Census& folder) const {
  std::optional<SplitChoice> choice = ChooseSplit(FolderNames(folder), options_.split, true);
  if (options_.is_plain || (choice && HasPictures(folder.folders.at(choice->chosen)))) return choice;
  const std::optional<SplitChoice> by_words = ChooseSplit(PictureFolders(folder), options_.split);
  return by_words || !HasPictures(folder) ? by_words : choice;
}

void Layout::Keep(const std::string& folder, const SplitChoice& choice) {
  kept_in_[folder] = choice.chosen + "/";
  if (!split_) split_ = choice;
}

bool Layout::IsKnown(const std::string& name) const {
  return options_.known_classes.contains(ClassKey(name));
}

std::optional<std::string> Layout::WrapperIn(const std::string& path, const Census& folder) {
  std::set<std::string> names = PictureFolders(folder);
  // Masks lie beside a folder that is just called "images".
  if (std::ranges::count_if(names, IsAnnotationsName) + 1 == std::ssize(names) &&
      std::ranges::any_of(names, IsGenericName)) {
    for (const std::string& name : names) {
      if (IsAnnotationsName(name)) masks_.insert(path + name + "/");
    }
    std::erase_if(names, IsAnnotationsName);
  }
  if (names.size() != 1) return std::nullopt;
  const std::string& name = *names.begin();
  const Census& inner = folder.folders.at(name);
  const std::set<std::string> within = PictureFolders(inner);
  if (IsKnown(name) &&
      std::ranges::none_of(within, [&](const std::string& other) { return IsKnown(other); }) &&
      !SplitsIn(inner))
    return std::nullopt;
  // A download may have a preview beside its classes' folder. More pictures there are a class of their own.
  const std::int64_t beside = census_.all.pictures > 0 ? folder.own.pictures : folder.own.unknowns;
  if (beside > 0 && (within.empty() || (beside > 1 && 10 * beside > inner.all.files))) return std::nullopt;
  return name;
}

void Layout::DescendPlainly() {
  const Census* folder = &census_;
  if (options_.is_archive && census_.folders.size() == 1) {
    const auto& [name, inner] = *census_.folders.begin();
    if (!inner.folders.empty() || census_.own.files == 0) {
      trail_.push_back(name + "/");
      folder = &inner;
    }
  }
  if (const std::optional<SplitChoice> choice = SplitsIn(*folder)) {
    Keep(trail_.back(), *choice);
    trail_.push_back(trail_.back() + choice->chosen + "/");
  }
}

void Layout::Descend() {
  for (const Census* folder = &census_;;) {
    const std::string path = trail_.back();
    std::optional<std::string> next;
    if (const std::optional<SplitChoice> choice = split_ ? std::nullopt : SplitsIn(*folder)) {
      Keep(path, *choice);
      next = choice->chosen;
    } else if (next = WrapperIn(path, *folder); !next) {
      return;
    } else if (!split_ ||
               !(IsGenericName(*next) || ParseSplitName(*next).role == ParseSplitName(split_->chosen).role)) {
      loose_class_ = *next;
    }
    trail_.push_back(path + *next + "/");
    folder = &folder->folders.at(*next);
  }
}

void Layout::FindSplitsUnder(const std::string& path, const Census& folder) {
  if (const std::optional<SplitChoice> choice = HasPictures(folder) ? SplitsIn(folder) : std::nullopt)
    return Keep(path, *choice);
  for (const auto& [name, inner] : folder.folders) FindSplitsUnder(path + name + "/", inner);
}

bool Layout::Holds(std::string_view path) const {
  for (std::size_t end = 0; end < path.size() + 1;) {
    const std::string_view folder = path.substr(0, end);
    const auto kept = kept_in_.find(folder);
    if (kept != kept_in_.end() && end < path.size() && !path.substr(end).starts_with(kept->second))
      return false;
    if (masks_.contains(folder)) return false;
    end = path.find('/', end) + 1;
    if (end == 0) break;
  }
  return !IsLitter(path);
}

std::string_view Layout::ClassOf(std::string_view path) const {
  const auto start = std::ranges::find_if(
      trail_ | std::views::reverse, [&](const std::string& folder) { return path.starts_with(folder); });
  const std::size_t slash = path.find('/', start->size());
  if (slash != std::string_view::npos) return path.substr(start->size(), slash - start->size());
  return start->size() == trail_.back().size() ? std::string_view(loose_class_) : "";
}

std::string Layout::SplitsInWords(std::string_view source) const {
  std::string words = SplitInWords(split_, source);
  if (splits_are_in_classes_) words = "in each class that has splits, " + words;
  if (!masks_.empty())
    words += fmt::format("; left out as masks: {}", SomeOf({masks_.begin(), masks_.end()}));
  return words;
}

std::string Layout::ClassesInWords() const {
  const Census& start = *census_.Find(trail_.back());
  std::vector<std::string> names;
  for (const auto& [name, folder] : start.folders) {
    if (folder.all.pictures + folder.all.unknowns > 0 && Holds(trail_.back() + name + "/"))
      names.push_back(name);
  }
  const std::string place = trail_.size() > 1 ? fmt::format(" in '{}'", trail_.back()) : "";
  std::string words = fmt::format("the images{} are one class", place);
  if (!names.empty()) {
    words = fmt::format("the classes are the folders{}: {}{}", place, SomeOf(names),
                        start.own.pictures > 0 ? ", and the images beside them are one more" : "");
  }
  if (options_.is_plain) return words;
  const Layout plain(census_, {.is_plain = true, .is_archive = options_.is_archive});
  const bool differs = splits_are_in_classes_ || !masks_.empty() ||
                       (options_.split.empty() && plain.trail_ != trail_ && !names.empty());
  return differs ? words + " (--layout plain takes the first level of folders)" : words;
}

std::vector<std::string> Layout::Warnings() const {
  std::vector<std::string> warnings;
  // An empty folder beside the only full one may have been meant as a class too.
  const std::size_t count = trail_.size() > 1 && PictureFolders(*census_.Find(trail_.back())).empty() ? 2 : 1;
  for (const std::string& path : trail_ | std::views::reverse | std::views::take(count)) {
    for (const auto& [name, folder] : census_.Find(path)->folders) {
      if (folder.all.files == 0 && Holds(path + name + "/"))
        warnings.push_back(fmt::format("the class folder '{}{}/' is empty", path, name));
    }
  }
  return warnings;
}

}  // namespace hack
